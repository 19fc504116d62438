package report

import "github.com/finecomb/finecomb/state/op"

// words are the fixed phrases of generated Markdown. Finetooth finds sections
// and verdicts by keyword, so each one that it looks for is kept, and no other
// heading has one.
type words struct {
	manifest, why, counts, hypotheses, hypothesis, criterion string

	titles  map[op.Role]string
	answers map[op.Answer]string

	summary, pass, catchUp, files, served, noLines, declaredUnread string
	findings, none, verdicts, noVerdicts, outcomes, diff           string
	reproduced                                                     string
	proven, asserted, ran, rewritten, forPerson                    string
	limits, noLimits, stated                                       string
	coverage, complete, incomplete                                 string
}

func wordsOf(lang string) words {
	if lang == "ru" {
		return russian()
	}
	return words{
		manifest: "Manifest", why: "Why", counts: "What counts as a finding here",
		hypotheses: "Hypotheses", hypothesis: "Hypothesis", criterion: "Acceptance criterion",
		titles: map[op.Role]string{
			op.RoleHunter: "Hunter report", op.RoleVerify: "Verifier report",
			op.RoleFix: "Fix report, round %d", op.RoleFixReview: "Fix review, round %d",
		},
		answers: map[op.Answer]string{
			op.AnswerConfirmed: "confirmed", op.AnswerRefuted: "refuted",
			op.AnswerNotChecked: "not checked", op.AnswerNotApplicable: "not applicable",
		},
		summary: "Summary", pass: "Assignment `%s`, submitted %s:", catchUp: "Catch-up `%s` over the changed lines, submitted %s:",
		files: "Files", served: "Lines served, of all in the file:", noLines: "no lines to serve", declaredUnread: "Declared unread:",
		findings: "Findings", none: "None.",
		verdicts: "Verdicts", noVerdicts: "No finding was open, so none was confirmed or rejected.",
		outcomes: "Outcomes", diff: "Range: `%s`.",
		reproduced: "The server reproduced it with %s.",
		proven:     ", proven by %s", asserted: ", asserted", ran: "The server ran %s: `%s`.",
		rewritten: "That says nothing of the fixes, since the check was changed with them:", forPerson: ", left for a person",
		limits: "Coverage limits", noLimits: "None were stated.", stated: "As stated in assignment `%s`:",
		coverage: "Coverage", complete: "Coverage is complete: no line of the block is unread.",
		incomplete: "Coverage is incomplete: %d of the block's lines went unread.",
	}
}

func russian() words {
	return words{
		manifest: "Манифест", why: "Зачем", counts: "Что здесь считается находкой",
		hypotheses: "Гипотезы", hypothesis: "Гипотеза", criterion: "Критерий приёмки",
		titles: map[op.Role]string{
			op.RoleHunter: "Отчёт охотника", op.RoleVerify: "Отчёт верификатора",
			op.RoleFix:       "Отчёт об исправлениях, раунд %d",
			op.RoleFixReview: "Ревью исправлений, раунд %d",
		},
		answers: map[op.Answer]string{
			op.AnswerConfirmed: "подтверждена", op.AnswerRefuted: "опровергнута",
			op.AnswerNotChecked: "не проверена", op.AnswerNotApplicable: "неприменима",
		},
		summary: "Итог", pass: "Задание `%s`, сдано %s:", catchUp: "Дочитывание изменённых строк `%s`, сдано %s:",
		files: "Файлы", served: "Выдано строк из всех строк файла:",
		noLines: "нет строк для чтения", declaredUnread: "Заявлены как непрочитанные:",
		findings: "Находки", none: "Нет.",
		verdicts:   "Вердикты",
		noVerdicts: "Открытых находок не было: ни подтверждённых, ни отвергнутых.",
		outcomes:   "Результаты", diff: "Диапазон: `%s`.",
		reproduced: "Сервер воспроизвёл её тестом %s.",
		proven:     ", доказано запуском %s", asserted: ", со слов исполнителя", ran: "Сервер запустил %s: `%s`.",
		rewritten: "Об исправлениях это ничего не говорит: проверку изменили вместе с ними:", forPerson: ", ждёт решения человека",
		limits: "Ограничения охвата", noLimits: "Не заявлены.", stated: "Из задания `%s`:",
		coverage: "Охват", complete: "Охват полный: непрочитанных строк в блоке нет.",
		incomplete: "Охват неполный: в блоке не прочитано строк: %d.",
	}
}
