//! The HTML report in a real browser.

use serde_json::json;

use super::browser::Browser;
use super::{hostile_bundle, unzip};

const COLOURS: &str = "[document.body, document.querySelector('.card')]
    .flatMap(element => ['backgroundColor', 'color'].map(name => getComputedStyle(element)[name]))";
const SHOWN_BLOCKS: &str =
    "[...document.querySelectorAll('details pre')].filter(block => block.checkVisibility()).length";

#[test]
fn the_page_loads_nothing_runs_nothing_and_suits_light_dark_and_paper() {
    let (machine, bundle) = hostile_bundle();
    let page = machine.write("report.html", &unzip(&bundle)["report.html"]);
    let mut browser = Browser::start();
    // The page's Content Security Policy would block unescaped markup, and so hide the bug.
    browser.call("Page.setBypassCSP", json!({"enabled": true}));
    browser.open(&page);

    assert_eq!(
        browser.evaluate("document.querySelectorAll('script, img, a, link, iframe').length"),
        0
    );
    let headline = browser.evaluate("document.querySelector('h1').innerText");
    assert_eq!(
        browser.evaluate("document.title"),
        format!("GPU Ready: {}", headline.as_str().unwrap())
    );
    let text = browser.evaluate("document.body.innerText");
    assert_eq!(
        text.as_str()
            .unwrap()
            .matches("<img src=planted.png><script>")
            .count(),
        3,
        "{text}"
    );
    assert!(text.as_str().unwrap().contains("Not working"), "{text}");

    let mut emulate = |media: &str, scheme: &str| {
        let features = json!([{"name": "prefers-color-scheme", "value": scheme}]);
        browser.call(
            "Emulation.setEmulatedMedia",
            json!({"media": media, "features": features}),
        );
        (browser.evaluate(COLOURS), browser.evaluate(SHOWN_BLOCKS))
    };
    let (ink, chalk) = ("rgb(27, 31, 36)", "rgb(232, 235, 240)");
    assert_eq!(
        emulate("screen", "light"),
        (
            json!(["rgb(245, 246, 248)", ink, "rgb(255, 255, 255)", ink]),
            json!(0)
        )
    );
    assert_eq!(
        emulate("screen", "dark").0,
        json!(["rgb(20, 23, 28)", chalk, "rgb(30, 35, 43)", chalk])
    );
    let (on_paper, unfolded) = emulate("print", "dark");
    assert_eq!(
        on_paper,
        json!(["rgba(0, 0, 0, 0)", ink, "rgb(255, 255, 255)", ink])
    );
    assert_eq!(
        unfolded,
        browser.evaluate("document.querySelectorAll('details pre').length")
    );
    let printed = browser.call("Page.printToPDF", json!({}));
    assert!(
        printed["data"].as_str().unwrap().starts_with("JVBERi"),
        "%PDF, in base64"
    );

    browser.call("Emulation.setEmulatedMedia", json!({"media": "screen"}));
    let phone = json!({"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": false});
    browser.call("Emulation.setDeviceMetricsOverride", phone);
    browser
        .evaluate("document.querySelectorAll('details').forEach(details => details.open = true)");
    assert_eq!(
        browser.evaluate("document.documentElement.scrollWidth <= innerWidth"),
        true
    );
    assert_eq!(browser.requests(), [format!("file://{}", page.display())]);
}
