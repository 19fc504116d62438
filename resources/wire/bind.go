// Package wire turns op results into the JSON that tools and resources send:
// free of nulls, with steps that name their repository, and cut to a size.
//
// Deprecated: This package serves finecomb itself, and was exported by mistake.
// It keeps working, but other modules should not start to use it.
package wire

import (
	"cmp"
	"reflect"

	"github.com/finecomb/finecomb/state/op"
)

// Bind returns a deep copy of result in which the lists that would encode as
// null are empty, and each step names repo unless its assignment or run does.
func Bind[T any](result T, repo string) T {
	bind(reflect.ValueOf(&result).Elem(), repo)
	return result
}

// bind replaces what v shares with its original, so that it can be changed.
func bind(v reflect.Value, repo string) {
	switch v.Kind() {
	case reflect.Interface:
		if !v.IsNil() {
			inner := addressable(v.Elem())
			bind(inner, repo)
			v.Set(inner)
		}
	case reflect.Pointer:
		if !v.IsNil() {
			v.Set(addressable(v.Elem()).Addr())
			bind(v.Elem(), repo)
		}
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			bind(v.Index(i), repo)
		}
	case reflect.Struct:
		if step, ok := reflect.TypeAssert[*op.Step](v.Addr()); ok {
			if step.Repo == "" && Owner(step.Call) == "" {
				step.Repo = repo
			}
			return
		}
		for field, value := range v.Fields() {
			if _, omitZero := jsonName(field); field.IsExported() && (!omitZero || !value.IsZero()) {
				bind(value, repo)
			}
		}
	}
}

// Assignment returns the assignment that a request names, if any.
func Assignment(req op.Request) string { return argument(req, "Assignment") }

// Owner returns the assignment, or else the run, that tells a request's repository.
func Owner(req op.Request) string { return cmp.Or(Assignment(req), argument(req, "Run")) }

// Loop returns the loop that a request names, if any.
func Loop(req op.Request) string { return argument(req, "Loop") }

func argument(req op.Request, name string) string {
	if v := reflect.Indirect(reflect.ValueOf(req)); v.Kind() == reflect.Struct {
		if id := v.FieldByName(name); id.IsValid() {
			return id.String()
		}
	}
	return ""
}

// addressable returns a shallow copy of v that can be set.
func addressable(v reflect.Value) reflect.Value {
	c := reflect.New(v.Type()).Elem()
	c.Set(v)
	return c
}
