package report

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubestow/kubestow/internal/lint"
	"github.com/kubestow/kubestow/internal/source"
)

// These types are the part of SARIF 2.1.0 that code-scanning services read.

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name           string      `json:"name"`
			InformationURI string      `json:"informationUri"`
			Rules          []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	ColumnKind string        `json:"columnKind"`
	Results    []sarifResult `json:"results"`
}

type sarifRule struct {
	ID                   string    `json:"id"`
	ShortDescription     sarifText `json:"shortDescription"`
	FullDescription      sarifText `json:"fullDescription"`
	Help                 sarifText `json:"help"`
	DefaultConfiguration struct {
		Level string `json:"level"`
	} `json:"defaultConfiguration"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifResult struct {
	RuleID              string            `json:"ruleId"`
	RuleIndex           int               `json:"ruleIndex"`
	Level               string            `json:"level"`
	Message             sarifText         `json:"message"`
	Locations           []sarifLocation   `json:"locations"`
	PartialFingerprints map[string]string `json:"partialFingerprints"`
}

type sarifLocation struct {
	Physical *sarifPhysical `json:"physicalLocation,omitempty"`
	Logical  []sarifLogical `json:"logicalLocations"`
}

type sarifPhysical struct {
	Artifact struct {
		URI string `json:"uri"`
	} `json:"artifactLocation"`
	Region struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn,omitzero"`
	} `json:"region,omitzero"`
}

type sarifLogical struct {
	FullyQualifiedName string `json:"fullyQualifiedName"`
	Kind               string `json:"kind"`
}

// WriteSARIF writes the findings for code-scanning services.
func WriteSARIF(w io.Writer, r *Report) error {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: convert(r.Findings, findingSARIF)}
	run.Tool.Driver.Name = "kubestow"
	run.Tool.Driver.InformationURI = "https://github.com/kubestow/kubestow"
	run.Tool.Driver.Rules = convert(lint.Rules, ruleSARIF)
	return encode(w, sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}})
}

func ruleSARIF(r *lint.Rule) sarifRule {
	out := sarifRule{ID: r.Name, ShortDescription: sarifText{r.Summary}, FullDescription: sarifText{r.Doc}, Help: sarifText{r.Explanation()}}
	out.DefaultConfiguration.Level = r.Severity.String()
	return out
}

func findingSARIF(f Finding) sarifResult {
	var text strings.Builder
	text.WriteString(f.Message())
	for i, sentence := range f.Steps() {
		fmt.Fprintf(&text, "\n%d. %s", i+1, sentence.Text)
	}
	text.WriteString("\nFix: " + f.Advice())
	name := f.Subject.Namespace + "/" + f.Subject.String()
	// The fingerprint leaves the line out, so that an alert survives edits above it.
	identity := sha256.Sum256([]byte(strings.Join([]string{f.Rule.Name, name, f.Field.String(), f.Title}, "\n")))
	return sarifResult{
		RuleID: f.Rule.Name, RuleIndex: slices.Index(lint.Rules, f.Rule), Level: f.Severity.String(),
		// In a message, square brackets begin a link.
		Message:             sarifText{strings.NewReplacer("[", `\[`, "]", `\]`).Replace(text.String())},
		Locations:           []sarifLocation{{Physical: physical(f.At), Logical: []sarifLogical{{name, "resource"}}}},
		PartialFingerprints: map[string]string{"kubestow/v1": hex.EncodeToString(identity[:16])},
	}
}

func physical(at source.Position) *sarifPhysical {
	if at.File == "" {
		return nil
	}
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(at.File))}
	if filepath.IsAbs(at.File) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	var p sarifPhysical
	p.Artifact.URI, p.Region.StartLine, p.Region.StartColumn = uri.String(), at.Line, at.Column
	return &p
}
