package live

import (
	"bytes"
	"encoding/json"
	"errors"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apijson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kubestow/kubestow/internal/cluster"
)

// A page is part of a list, with its items not yet decoded.
type page struct {
	items  []json.RawMessage
	decode func(item []byte, into cluster.Object) error
	// next is the token for the following page, or empty on the last.
	next string
}

// protobufMagic starts every object that the API server sends as protobuf, which is
// several times cheaper than JSON at both ends.
const protobufMagic = "k8s\x00"

// The fields of every list message.
const (
	listMetadata protowire.Number = 1
	listItems    protowire.Number = 2
)

// A protoMessage is an object of a type that Kubernetes generated, and not one of our own.
type protoMessage interface{ Unmarshal([]byte) error }

func parsePage(body []byte) (*page, error) {
	if message, ok := bytes.CutPrefix(body, []byte(protobufMagic)); ok {
		return parseProtobufPage(message)
	}
	var list struct {
		Kind     string            `json:"kind"`
		Metadata metav1.ListMeta   `json:"metadata"`
		Items    []json.RawMessage `json:"items"`
	}
	if err := apijson.Unmarshal(body, &list); err != nil || list.Kind == "" {
		return nil, errors.New("the answer is not a Kubernetes list; is a proxy or a login page in the way?")
	}
	decode := func(item []byte, into cluster.Object) error { return apijson.Unmarshal(item, into) }
	return &page{items: list.Items, decode: decode, next: list.Metadata.Continue}, nil
}

func parseProtobufPage(message []byte) (*page, error) {
	var envelope runtime.Unknown
	if err := envelope.Unmarshal(message); err != nil {
		return nil, err
	}
	p := &page{decode: decodeProtobuf}
	for rest := envelope.Raw; len(rest) > 0; {
		number, _, size := protowire.ConsumeField(rest)
		if size < 0 {
			return nil, protowire.ParseError(size)
		}
		_, _, tagSize := protowire.ConsumeTag(rest)
		value, _ := protowire.ConsumeBytes(rest[tagSize:size])
		switch rest = rest[size:]; number {
		case listMetadata:
			var meta metav1.ListMeta
			if err := meta.Unmarshal(value); err != nil {
				return nil, err
			}
			p.next = meta.Continue
		case listItems:
			p.items = append(p.items, value)
		}
	}
	return p, nil
}

func decodeProtobuf(item []byte, into cluster.Object) error {
	return into.(protoMessage).Unmarshal(item)
}
