package report

import (
	"bufio"
	"crypto/sha256"
	_ "embed" // the page's own files
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

var (
	//go:embed html/page.html
	pageHTML string
	//go:embed html/page.css
	pageCSS string
	//go:embed html/dom.js
	domJS string
	//go:embed html/picture.js
	pictureJS string
	//go:embed html/page.js
	pageJS string
)

// WriteHTML writes r as one page that needs no other file. Everything from users
// reaches it as JSON and is shown as text, and its content security policy allows
// no request and no script or style but its own.
func WriteHTML(w io.Writer, r *Report) error {
	// Browsers hash these with Unix line ends, whatever a checkout gave them.
	style := strings.ReplaceAll(pageCSS, "\r", "")
	script := strings.ReplaceAll(domJS+pictureJS+pageJS, "\r", "")
	page := strings.NewReplacer(
		"{{style-hash}}", hashSource(style), "{{style}}", style,
		"{{script-hash}}", hashSource(script), "{{script}}", script,
	)
	head, tail, _ := strings.Cut(pageHTML, "{{data}}")

	out := bufio.NewWriter(w)
	fmt.Fprint(out, page.Replace(head))
	// The encoder escapes <, > and &, so no text can end the element.
	if err := json.NewEncoder(out).Encode(newPageData(r)); err != nil {
		return err
	}
	fmt.Fprint(out, page.Replace(tail))
	return out.Flush()
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
