package args

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
)

// setScalar stores got in v. If it cannot, it returns what was wanted instead.
func setScalar(v reflect.Value, got any, enum []string) (want string) {
	switch v.Kind() {
	case reflect.String:
		return setString(v, got, enum)
	case reflect.Bool:
		if s, ok := got.(string); ok {
			got = unquote(strings.ToLower(s))
		}
		b, ok := got.(bool)
		if !ok {
			return "true or false"
		}
		v.SetBool(b)
	case reflect.Int, reflect.Int64:
		number, _ := unquote(got).(json.Number)
		n, err := number.Float64()
		if err != nil || n != math.Trunc(n) || n < 0 {
			return "a whole number, 0 or more"
		}
		if n > math.MaxInt32 {
			return fmt.Sprintf("at most %d", math.MaxInt32)
		}
		v.SetInt(int64(n))
	case reflect.Float64:
		number, _ := unquote(got).(json.Number)
		n, err := number.Float64()
		if err != nil {
			return "a number, such as 0.5"
		}
		v.SetFloat(n)
	default:
		panic(fmt.Sprintf("args: cannot read a %v", v.Type()))
	}
	return ""
}

func setString(v reflect.Value, got any, enum []string) (want string) {
	s, ok := got.(string)
	if number, isNumber := got.(json.Number); isNumber {
		s = number.String()
		ok = true
	}
	if enum != nil {
		i := slices.IndexFunc(enum, func(value string) bool { return fold(value) == fold(s) })
		if i < 0 {
			return "one of " + strings.Join(enum, ", ")
		}
		s = enum[i]
	}
	if !ok {
		return "a string"
	}
	v.SetString(s)
	return ""
}
