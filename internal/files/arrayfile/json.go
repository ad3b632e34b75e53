package arrayfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// jsonMembers splits a JSON object. Unmarshal would let the last of two equal names win, and would
// match a struct's fields in any case.
func jsonMembers(text []byte) (map[string]json.RawMessage, error) {
	if !json.Valid(text) {
		return nil, json.Unmarshal(text, new(json.RawMessage))
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	if first, _ := decoder.Token(); first != json.Delim('{') {
		return nil, errors.New("it is not a JSON object")
	}
	members := map[string]json.RawMessage{}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		name, _ := token.(string)
		if members[name] != nil {
			return nil, fmt.Errorf("it has the name %s twice", name)
		}
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return nil, err
		}
		members[name] = value
	}
	return members, nil
}

// jsonStrings gives the members of an optional object that are strings.
func jsonStrings(text json.RawMessage) (map[string]string, error) {
	values := map[string]string{}
	if !bytes.HasPrefix(text, []byte("{")) {
		return values, nil
	}
	members, err := jsonMembers(text)
	for name, member := range members {
		var value *string
		if json.Unmarshal(member, &value) == nil && value != nil {
			values[name] = *value
		}
	}
	return values, err
}

// jsonInts gives an array of integers. Unmarshal would take null for 0, or for an empty array.
func jsonInts(text json.RawMessage) (values []int, ok bool) {
	err := json.Unmarshal(text, &values)
	return values, err == nil && !bytes.Contains(text, []byte("null"))
}
