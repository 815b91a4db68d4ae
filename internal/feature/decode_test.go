package feature

import (
	"fmt"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

func FuzzMembersAreReadAsAMapIs(f *testing.F) {
	for _, text := range []string{`{}`, `null`, `[]`, `{"b":"1","a":"\u00e9\n","b":null}`, `{"a":1}`, `{"a":{}}`, `{"a"`, `{"a":"b",}`, "{\"\xff\":\"\"}"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var got members
		var want map[string]string
		err, wantErr := json.Unmarshal([]byte(text), &got, jsontext.AllowDuplicateNames(true)), json.Unmarshal([]byte(text), &want, jsontext.AllowDuplicateNames(true))
		if (err == nil) != (wantErr == nil) || err == nil && !got.Equal(NewPairs(want)) {
			t.Errorf("got %v and error %v, want %v and error %v", got.Map(), err, want, wantErr)
		}
	})
}

func BenchmarkDecodeAKernelConfiguration(b *testing.B) {
	options := map[string]string{}
	for i := range 6500 {
		options[fmt.Sprintf("SOME_OPTION_%d", i)] = "m"
	}
	m := Map{"kernel.config": Attributes(options)}
	text, err := json.Marshal(m.NFD().Attributes["kernel.config"], json.Deterministic(true))
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		decoded, err := NewInterner().Decode(Raw{Attributes: map[string]jsontext.Value{"kernel.config": text}})
		if err != nil || !decoded.Equal(m) {
			b.Fatalf("the set changed; error %v", err)
		}
	}
}
