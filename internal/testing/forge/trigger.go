package forge

type input struct {
	Default  string
	Required bool
}

type trigger struct {
	Types, Branches, Tags, Paths list
	Workflows                    list
	Inputs                       map[string]input
	crons                        []string
}

func (t *trigger) UnmarshalYAML(decode func(any) error) error {
	var schedule []struct{ Cron string }
	if decode(&schedule) == nil {
		for _, entry := range schedule {
			t.crons = append(t.crons, entry.Cron)
		}
		return nil
	}
	type plain trigger
	return decode((*plain)(t))
}

// triggers is `on:`, as a name, a list or a map.
type triggers map[string]trigger

func (t *triggers) UnmarshalYAML(decode func(any) error) error {
	var names list
	if decode(&names) != nil {
		return decode((*map[string]trigger)(t))
	}
	*t = triggers{}
	for _, name := range names {
		(*t)[name] = trigger{}
	}
	return nil
}

// list may be written as its only item.
type list []string

func (l *list) UnmarshalYAML(decode func(any) error) error {
	if decode((*[]string)(l)) == nil {
		return nil
	}
	*l = list{""}
	return decode(&(*l)[0])
}
