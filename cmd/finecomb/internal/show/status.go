package show

import "github.com/finecomb/finecomb/state/op"

// Reviews returns a list of finished reviews.
func (s Style) Reviews(list []op.ReviewSummary) string {
	p := &printer{Style: s}
	p.line(bold.of("Reviews, latest first"))
	for _, r := range list {
		results := severitiesOf(r.Open)
		switch {
		case r.Incomplete:
			results = append(results, bold.and(red).of("incomplete"))
		case len(results) == 0:
			results = append(results, green.of("no findings"))
		}
		lead := []span{spaces(margin), cyan.of(r.Run), spaces(2)}
		p.hanging(lead, p.joined(results...)...)
		if r.Opened == "" {
			continue // its header is damaged, so nothing more is known
		}
		facts := p.joined(faint.of(r.Of), faint.of(depthOf(r.Depth)), faint.of(timeOf(r.Opened)))
		p.hanging([]span{spaces(columnsOf(lead...))}, facts...)
	}
	return p.out.String()
}
