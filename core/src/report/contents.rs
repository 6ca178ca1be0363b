//! What a report holds, and the one way from the private form to the one that is shown and saved.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::attachments::Attachment;
use super::details;
use super::redact::{HiddenCount, Identity, Redactor};
use crate::base::Error;
use crate::base::text::is_unsafe;
use crate::judge::judge;
use crate::model::diagnosis::{Diagnosis, Severity, Verdict};
use crate::model::snapshot::history::Layer;
use crate::model::snapshot::{Snapshot, Target};
use crate::report::ReportNotes;

/// Everything as it was found. No format can be made from it.
pub(super) struct Material {
    pub identity: Identity,
    pub diagnosis: Diagnosis,
    pub snapshot: Snapshot,
    pub attachments: Vec<Attachment>,
}

/// What every format shows.
#[derive(Clone, Debug)]
pub(super) struct Document {
    pub diagnosis: Diagnosis,
    pub account: Account,
    pub snapshot: Snapshot,
}

/// The JSON report, in the order in which a person reads it.
#[derive(Serialize)]
struct Json<'a> {
    format: u32,
    verdict: Verdict,
    headline: &'a str,
    #[serde(flatten)]
    account: &'a Account,
    #[serde(skip_serializing_if = "String::is_empty")]
    command: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    command_output: String,
    not_tested: Vec<String>,
    #[serde(flatten)]
    rest_of_diagnosis: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    health: Option<crate::model::health::Health>,
    snapshot: &'a Snapshot,
}

/// The problem in the user's own words.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Account {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub description: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub error_text: String,
}

/// Everything, redacted.
#[derive(Clone, Debug)]
pub(super) struct Contents {
    pub document: Document,
    pub attachments: Vec<Attachment>,
    pub hidden: Vec<HiddenCount>,
    pub kept_words: Vec<String>,
}

impl Material {
    pub fn redacted(&self, notes: &ReportNotes) -> Result<Contents, Error> {
        let account = Account {
            description: notes.description.trim().to_owned(),
            error_text: notes
                .error_text
                .trim_end()
                .trim_start_matches(['\r', '\n'])
                .to_owned(),
        };
        let mut redactor = Redactor::new(&self.identity, &notes.hidden_words);
        for (_, version) in earlier(&self.snapshot, &[Layer::Package, Layer::System]) {
            redactor.learn_version(version);
        }
        redactor.learn_tree(&self.snapshot)?;
        for (name, value) in earlier(&self.snapshot, &[Layer::Setting]) {
            redactor.learn_hosts(name, value);
        }
        redactor.learn_tree(&self.diagnosis)?;
        redactor.learn_tree(&account)?;
        self.attachments
            .iter()
            .for_each(|attachment| redactor.learn(&attachment.text));
        let snapshot = redact_keeping_judgement(&mut redactor, &self.snapshot)?;
        let document = Document {
            diagnosis: redactor.tree(&self.diagnosis)?,
            account: redactor.tree(&account)?,
            snapshot,
        };
        let attachments = (self.attachments.iter())
            .map(|attachment| Attachment {
                text: redactor.text(&attachment.text),
                ..*attachment
            })
            .collect();
        Ok(Contents {
            document,
            attachments,
            hidden: redactor.counts(),
            kept_words: redactor.kept_words(),
        })
    }
}

/// Names, with their values at the last pass. No field's name says what kind of value each is.
fn earlier<'a>(
    snapshot: &'a Snapshot,
    layers: &[Layer],
) -> impl Iterator<Item = (&'a str, &'a str)> {
    let of_apps = snapshot
        .found_apps
        .iter()
        .flat_map(|app| &app.since_last_pass);
    let differences =
        (snapshot.since_last_pass.iter().chain(of_apps)).flat_map(|since| &since.differences);
    differences
        .filter(|difference| layers.contains(&difference.layer))
        .filter_map(|difference| Some((&*difference.name, difference.before.as_deref()?)))
}

/// A name may be a word that some rule looks for. The rules themselves say which: such a word
/// stays wherever it is not used as a name.
fn redact_keeping_judgement(
    redactor: &mut Redactor,
    snapshot: &Snapshot,
) -> Result<Snapshot, Error> {
    let expected = judgement(snapshot);
    let keeps_judgement = |names: &[String]| -> Result<bool, Error> {
        let mut trial = redactor.clone();
        names.iter().for_each(|name| trial.spare(name));
        Ok(judgement(&trial.tree(snapshot)?) == expected)
    };
    let mut spared = Vec::new();
    if !keeps_judgement(&spared)? && keeps_judgement(&redactor.names())? {
        spared = redactor.names();
        for index in (0..spared.len()).rev() {
            let name = spared.remove(index);
            if !keeps_judgement(&spared)? {
                spared.push(name);
            }
        }
    }
    spared.iter().for_each(|name| redactor.spare(name));
    redactor.tree(snapshot)
}

fn judgement(snapshot: &Snapshot) -> (Verdict, Vec<(String, Severity)>) {
    let diagnosis = judge(snapshot);
    let findings = diagnosis
        .findings
        .into_iter()
        .map(|finding| (finding.id, finding.severity));
    (diagnosis.verdict, findings.collect())
}

impl Document {
    pub fn json(&self) -> String {
        let json = self.plain_json().expect("the redactor has serialised it");
        // JSON allows some characters as they are that a terminal acts on.
        let mut escaped = String::with_capacity(json.len() + 1);
        for character in json.chars() {
            if is_unsafe(character) {
                escaped.push_str(&format!("\\u{:04x}", u32::from(character)));
            } else {
                escaped.push(character);
            }
        }
        escaped + "\n"
    }

    fn plain_json(&self) -> serde_json::Result<String> {
        let Self {
            diagnosis,
            account,
            snapshot,
        } = self;
        let mut rest: Map<String, Value> =
            serde_json::from_value(serde_json::to_value(diagnosis)?)?;
        rest.retain(|field, _| !["format", "verdict", "headline"].contains(&field.as_str()));
        let (command, command_output) = command_and_output(snapshot);
        let mut not_tested = details::untested(diagnosis);
        not_tested.push(details::NEVER_TESTED.to_owned());
        serde_json::to_string_pretty(&Json {
            format: diagnosis.format,
            verdict: diagnosis.verdict,
            headline: &diagnosis.headline,
            account,
            command,
            command_output,
            not_tested,
            rest_of_diagnosis: rest,
            health: snapshot
                .health
                .as_ref()
                .map(crate::judge::health::judge_health),
            snapshot,
        })
    }
}

/// The user's own command as they would type it, and what it printed.
pub(super) fn command_and_output(snapshot: &Snapshot) -> (String, String) {
    let words = snapshot
        .program
        .value()
        .into_iter()
        .flat_map(|program| &program.command);
    let quoted = words.map(|word| shlex::try_quote(word).unwrap_or(word.into()));
    let output = snapshot.run(&Target::Program).map(|run| {
        format!("{}\n[The program {}.]", run.output.trim_end(), run.ending)
            .trim_start_matches('\n')
            .to_owned()
    });
    (
        quoted.collect::<Vec<_>>().join(" "),
        output.unwrap_or_default(),
    )
}
