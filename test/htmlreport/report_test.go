package htmlreport

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/kubestow/kubestow/internal/report"
	"github.com/kubestow/kubestow/internal/scenario"
	"github.com/kubestow/kubestow/test/controlplane"
)

func TestItOpensAtTheWorstHangAndSaysWhyEachNodeRefuses(t *testing.T) {
	p := open(t, render(t, smallReport(t)))
	p.expect("h1", "1 error, 1 unknown verdict")
	p.expect("#matrix tr", "workload install rollout drain",
		"Deployment/web shop ✓ completes ✕ stuck ! may stick", "Deployment/cart shop ✓ completes – ? unknown")
	p.expect("#detail h2", "Deployment/web · rollout")
	p.expect(".pending .pod", "web (new)")
	p.expect(".node summary",
		"worker-a-1 web (old) A pod anti-affinity", "worker-b-1 web (old) B resources", "worker-c-1 web (old) A pod anti-affinity")
	p.screenshot("small")
}

func TestTheKeyboardAloneStepsThroughATrace(t *testing.T) {
	p := open(t, render(t, smallReport(t)))
	p.press(kb.Tab, kb.Tab, kb.Tab, kb.ArrowRight, kb.Enter, kb.Home)
	p.expect("#detail h2", "Deployment/web · drain")
	for _, want := range [][]string{
		{"worker-a-1 web ×2", "worker-b-1", "worker-c-1"},
		{"worker-a-1 cordoned web ×2", "worker-b-1", "worker-c-1"},
		{"worker-a-1 cordoned web stopping web", "worker-b-1", "worker-c-1"},
		{"worker-a-1 cordoned web stopping web", "worker-b-1", "extra added", "worker-c-1"},
		{"worker-a-1 cordoned web stopping web", "worker-b-1", "extra added web", "worker-c-1"},
		{"worker-a-1 cordoned web", "worker-b-1", "extra added web", "worker-c-1"},
	} {
		p.expect(".node summary", want...)
		p.press(kb.ArrowRight)
	}

	// Going left passes over the rollout, which does not apply.
	p.press(kb.Escape, kb.ArrowDown, kb.ArrowLeft)
	p.do(chromedp.Reload())
	p.expect("#detail h2", "Deployment/cart · install")
}

// leastContrast is the lowest WCAG contrast ratio of any visible text.
const leastContrast = `(() => {
	const luminance = (color) => color.match(/[\d.]+/g).slice(0, 3).map((c) => c / 255)
		.map((c) => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4).reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
	const behind = (e) => getComputedStyle(e).backgroundColor.startsWith("rgba") ? behind(e.parentElement) : getComputedStyle(e).backgroundColor;
	return Math.min(...[...document.body.querySelectorAll("*")]
		.filter((e) => e.checkVisibility() && [...e.childNodes].some((n) => n.nodeType === Node.TEXT_NODE))
		.map((e) => luminance(getComputedStyle(e).color) / luminance(behind(e))).map((ratio) => Math.max(ratio, 1 / ratio)));
})()`

func TestItIsReadableInLightAndDarkAndOnAPhone(t *testing.T) {
	p := open(t, render(t, smallReport(t)))
	background := func() string {
		return run(p, chromedp.Evaluate[string]("getComputedStyle(document.body).backgroundColor"))
	}
	backgrounds := map[string]string{}
	for _, scheme := range []string{"light", "dark"} {
		p.prefer(scheme)
		backgrounds[scheme] = background()
		if ratio := run(p, chromedp.Evaluate[float64](leastContrast)); ratio < 4.5 {
			t.Errorf("in %s, some text has a contrast of only %.1f", scheme, ratio)
		}
		p.screenshot(scheme)
	}
	p.click("#theme")
	if backgrounds["light"] == backgrounds["dark"] || background() != backgrounds["light"] {
		t.Errorf("the backgrounds are %v, and %s after switching from dark", backgrounds, background())
	}

	p.do(chromedp.EmulateViewport(390, 1100))
	if width := run(p, chromedp.Evaluate[int]("document.documentElement.scrollWidth")); width > 390 {
		t.Errorf("on a phone the page is %d pixels wide", width)
	}
	p.screenshot("phone")
}

func TestNamesAndLabelsStayText(t *testing.T) {
	const name = `</script><!-- <b id="markup">&amp; {{script}} %zz`
	r := &report.Report{Cluster: clusterOf(t, 1), Notices: []string{name}}
	r.Cluster.Nodes[0].Name = name
	r.Cluster.Nodes[0].Labels = map[string]string{"topology.kubernetes.io/zone": name}
	addWorkload(r, name, scenario.Result{
		Scenario: scenario.Drain, Target: name, Verdict: scenario.Stuck, Cause: &scenario.Cause{Explanation: name},
		Trace: []scenario.Step{step(scenario.Runs, "", name)},
	})
	p := open(t, render(t, r))
	p.click(".node summary")
	p.expect("#markup")
	for _, selector := range []string{"#notices", "tbody th", ".finding h3", ".lead", ".facts", ".step", ".zone h4", ".name", ".pod", ".node dd"} {
		if got := p.texts(selector); len(got) == 0 || !strings.Contains(got[0], name) {
			t.Errorf("%s shows %q, without the name", selector, got)
		}
	}
}

func TestAReportWithNothingInIt(t *testing.T) {
	p := open(t, render(t, &report.Report{Cluster: clusterOf(t, 0)}))
	p.expect("h1", "No findings")
	p.expect("#basis", "0 workloads. Checked against 0 nodes.")
}

func TestItStaysSmallAndSearchableAt5000Nodes(t *testing.T) {
	html := render(t, largeReport(t))
	if len(html) > 3<<20 {
		t.Errorf("the page has %d bytes", len(html))
	}
	p := open(t, html)
	p.screenshot("large")
	if elements := run(p, chromedp.Evaluate[int]("document.querySelectorAll('*').length")); elements > 3000 {
		t.Errorf("the page has %d elements", elements)
	}
	p.expect(".pending li", "A 1,667 are unreachable", "B 476 lack room", "C 2,858 would exceed maxSkew")

	p.do(chromedp.SendKeys(chromedp.CSS(".picture input"), "worker-c-1667"))
	p.expect(".node summary", "worker-c-1667 C spread")

	p.click("#matrix-more button")
	if rows := len(p.texts("tbody tr")); rows != 30 {
		t.Errorf("two pages have %d rows", rows)
	}
	p.do(chromedp.SendKeys(chromedp.CSS("#filter"), "app-1980"))
	p.expect("tbody th", "Deployment/app-1980 shop")
	p.click(".finding .link")
	p.expect("#detail h2", "Deployment/app-1980 · zone-loss")
}

// docs/report.png is this test's screenshot.
func TestTheDocumentedCommand(t *testing.T) {
	check := exec.CommandContext(t.Context(), controlplane.Binary(t, "cmd/kubestow"),
		"check", "-o", "html", "--cluster", "examples/clusters/shop.yaml", "examples/clusters/shop-app.yaml")
	check.Dir = controlplane.Root(t)
	html, err := check.Output()
	if check.ProcessState.ExitCode() != 1 {
		t.Fatalf("got %v, want the exit code of findings", err)
	}
	p := open(t, html)
	p.do(chromedp.EmulateViewport(1400, 870))
	p.expect("#detail h2", "Deployment/web · rollout")
	p.expect(".node summary",
		"batch-a-1 A taint", "worker-a-1 web (old) B pod anti-affinity", "worker-b-1 web (old) B pod anti-affinity", "worker-c-1 web (old) B pod anti-affinity")
	p.screenshot("report")

	p.click(".cell[data-address$='web/zone-loss']")
	p.expect(".lost .pod")
	p.expect(".pending .pod", "web")
	p.prefer("dark")
	p.screenshot("zone-loss")
}
