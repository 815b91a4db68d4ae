package checkup

import (
	"reflect"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// lacks returns the fields of a type that the API server would prune under a schema.
func lacks(schema *apiextensionsv1.JSONSchemaProps, t reflect.Type, at string) []string {
	switch {
	case schema == nil || schema.XPreserveUnknownFields != nil && *schema.XPreserveUnknownFields:
		return nil
	case t.Kind() == reflect.Pointer:
		return lacks(schema, t.Elem(), at)
	case t.Kind() == reflect.Slice && schema.Items != nil:
		return lacks(schema.Items.Schema, t.Elem(), at)
	case t.Kind() == reflect.Map && schema.AdditionalProperties != nil:
		return lacks(schema.AdditionalProperties.Schema, t.Elem(), at)
	case t.Kind() != reflect.Struct || schema.Type != "object":
		return nil
	}
	var missing []string
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch property, ok := schema.Properties[name]; {
		case name == "" && field.Anonymous:
			missing = append(missing, lacks(schema, field.Type, at)...)
		case name == "" || at == "" && name != "spec" && name != "status":
		case ok:
			missing = append(missing, lacks(&property, field.Type, at+name+".")...)
		default:
			missing = append(missing, at+name)
		}
	}
	return missing
}
