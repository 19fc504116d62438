package export

import "github.com/finecomb/finecomb/state/op"

// The part of SARIF 2.1.0 that is written, with members in Finetooth's order.

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver sarifDriver `json:"driver"`
	} `json:"tool"`
	Results     []sarifResult     `json:"results"`
	Invocations []sarifInvocation `json:"invocations,omitzero"`
	Properties  struct {
		Coverage string    `json:"coverage,omitzero"`
		Scope    *op.Scope `json:"scope,omitzero"`
		Omitted  int       `json:"omitted,omitzero"`
	} `json:"properties,omitzero"`
}

type sarifDriver struct {
	Name            string      `json:"name"`
	FullName        string      `json:"fullName"`
	Version         string      `json:"version,omitzero"`
	SemanticVersion string      `json:"semanticVersion,omitzero"`
	InformationURI  string      `json:"informationUri"`
	Rules           []sarifRule `json:"rules"`
}

type sarifRule struct {
	ID                   string    `json:"id"`
	ShortDescription     sarifText `json:"shortDescription"`
	FullDescription      sarifText `json:"fullDescription"`
	Help                 sarifText `json:"help"`
	HelpURI              string    `json:"helpUri"`
	DefaultConfiguration struct {
		Level string `json:"level"`
	} `json:"defaultConfiguration"`
	Properties struct {
		Tags []string `json:"tags"`
	} `json:"properties"`
}

type sarifResult struct {
	RuleID       string    `json:"ruleId"`
	RuleIndex    int       `json:"ruleIndex"`
	Level        string    `json:"level"`
	Message      sarifText `json:"message"`
	Fingerprints struct {
		GitHub    string `json:"primaryLocationLineHash"`
		Finetooth string `json:"finetoothFinding/v1"`
	} `json:"partialFingerprints"`
	Properties   sarifProperties    `json:"properties"`
	Locations    [1]sarifLocation   `json:"locations"`
	Suppressions []sarifSuppression `json:"suppressions,omitzero"`
	Fixes        []sarifFix         `json:"fixes,omitzero"`
}

type sarifProperties struct {
	Finding    string           `json:"finding"`
	Block      string           `json:"block"`
	Severity   op.Severity      `json:"severity"`
	Confidence op.Confidence    `json:"confidence"`
	Status     op.FindingStatus `json:"status"`
	Report     string           `json:"report,omitzero"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

type sarifSuppression struct {
	Kind          string `json:"kind"`
	Status        string `json:"status"`
	Justification string `json:"justification,omitzero"`
}

type sarifInvocation struct {
	Successful    bool                `json:"executionSuccessful"`
	Notifications []sarifNotification `json:"toolExecutionNotifications"`
}

type sarifNotification struct {
	Level   string    `json:"level"`
	Message sarifText `json:"message"`
}

type sarifText struct {
	Text string `json:"text"`
}
