package export

// words are an export's own text in one language. Statuses, severities and
// roles stay as the record spells them.
type words struct {
	// The head of the summary.
	title, partial, finished, unfinished                             string
	base, blockCounts, findingCounts, fileCounts, lineCounts, errors string

	blocks, rejected, deferred, guards, fixed, open, seams, spend section
	none, total, unknown, proven, asserted                        string

	// Labels in the message about a finding, and in the description of a rule.
	acceptedRisk, scenario, reproduced, remedy, deferral, report string
	class, ofBlock, guardedBy, instances                         string
}

// A section is a heading, and the header of the table under it.
type section struct{ title, columns string }

func wordsOf(lang string) *words {
	if lang == "ru" {
		return &russian
	}
	return &english
}

var english = words{
	title:         "Review summary: %s",
	partial:       "**PARTIAL review.** It covers only %s, and says nothing of the rest. Reason: %s",
	finished:      "**The review is finished.**",
	unfinished:    "**The review is not finished.**",
	base:          "Date: %s. Base commit: %s. Branch: %s.",
	blockCounts:   "Blocks: %d of %d closed, %d blocked.",
	findingCounts: "Findings: %d (%d open, %d fixed, %d deferred, %d rejected, %d duplicate).",
	fileCounts:    "Files: %d of %d belong to a block.",
	lineCounts:    "Lines: %d (%d read, %d only claimed in a report, %d unread).",
	errors:        "Errors that `check` reports: %d.",

	blocks:   section{"Blocks", "id | title | status | finished | files | reviewed_sha | acceptance criterion"},
	rejected: section{"Rejected findings", "id | severity | location | claim | why it is no defect"},
	deferred: section{"Accepted risks", "id | severity | location | claim | why it is accepted"},
	guards:   section{"Guards", "guard | defect class | findings"},
	proven:   " (proven)", asserted: " (asserted)",
	fixed:   section{"Fixed findings", "id | severity | location | claim | commit"},
	open:    section{"Open findings", "id | severity | location | claim | scenario"},
	seams:   section{"Seams between blocks", "file | changes with | joint changes"},
	spend:   section{"Spend by role", "role | runs | minutes | turns | tokens | cost"},
	none:    "None.",
	total:   "total",
	unknown: "unknown",

	acceptedRisk: "Accepted risk: ",
	scenario:     "Scenario: ",
	reproduced:   "Reproduced by a test: ",
	remedy:       "Fix: ",
	deferral:     "Deferred because: ",
	report:       "Report: ",
	class:        "Defect class: ",
	ofBlock:      "Review block ",
	guardedBy:    "Guards: ",
	instances:    "Findings: ",
}

var russian = words{
	title:         "Итоги ревью: %s",
	partial:       "**ЧАСТИЧНОЕ ревью.** Оно охватывает только %s и ничего не говорит об остальном. Причина: %s",
	finished:      "**Ревью завершено.**",
	unfinished:    "**Ревью не завершено.**",
	base:          "Дата: %s. Базовый коммит: %s. Ветка: %s.",
	blockCounts:   "Блоки: закрыто %d из %d, заблокировано %d.",
	findingCounts: "Находки: %d (открыто %d, исправлено %d, отложено %d, отклонено %d, дубликатов %d).",
	fileCounts:    "Файлы: распределено по блокам %d из %d.",
	lineCounts:    "Строки: %d (прочитано %d, только заявлено в отчёте %d, не прочитано %d).",
	errors:        "Ошибок по данным `check`: %d.",

	blocks: section{"Блоки",
		"id | название | статус | закрыт | файлов | reviewed_sha | критерий приёмки"},
	rejected: section{"Отклонённые находки",
		"id | серьёзность | место | что не так | почему это не дефект"},
	deferred: section{"Принятые риски",
		"id | серьёзность | место | что не так | почему риск принят"},
	guards: section{"Защита от повторения", "проверка | класс дефектов | находки"},
	proven: " (доказано)", asserted: " (со слов исполнителя)",
	fixed: section{"Исправленные находки",
		"id | серьёзность | место | что не так | коммит"},
	open:  section{"Открытые находки", "id | серьёзность | место | что не так | сценарий"},
	seams: section{"Стыки между блоками", "файл | меняется вместе с | общих изменений"},
	spend: section{"Затраты по ролям",
		"роль | запусков | минут | ходов | токенов | стоимость"},
	none:    "Нет.",
	total:   "всего",
	unknown: "неизвестно",

	acceptedRisk: "Принятый риск: ",
	scenario:     "Сценарий: ",
	reproduced:   "Воспроизведена тестом: ",
	remedy:       "Исправление: ",
	deferral:     "Почему отложено: ",
	report:       "Отчёт: ",
	class:        "Класс дефектов: ",
	ofBlock:      "Блок ревью ",
	guardedBy:    "Защита: ",
	instances:    "Находки: ",
}
