//! Ways to flatter a result that edit no bundle. Each is played on a ledger of its own.

use sealbook::claims::Outcome::{Failed, Passed};
use sealbook::claims::{self, Anchors, Attempt, Claim, Direction, Manifest, Measures, Recorder, ResultFile};
use sealbook::claims::{Bundle, Format, Importer, Scoring, Terms};
use sealbook::sim::Disk;
use sealbook::{Ledger, Options, Result, SigningKey, proof};

pub struct Cheat {
    pub name: &'static str,
    /// The code of the refusal, of the rule or of the caveat that it should meet. An honest run meets none.
    pub expected: Option<&'static str>,
    play: fn(&mut Author) -> Result<()>,
}

const fn cheat(name: &'static str, expected: &'static str, play: fn(&mut Author) -> Result<()>) -> Cheat {
    Cheat { name, expected: Some(expected), play }
}

pub const ALL: &[Cheat] = &[
    Cheat { name: "an honest run", expected: None, play: |author| author.plan()?.run_well() },
    cheat("the best of two plans under one anchor", "rival_plans", |author| {
        claims::commit_with(&author.ledger, &Manifest::new("rival", ["x"])?, &author.claim, &author.terms)?;
        author.plan()?.run_well()
    }),
    cheat("a second run of the same subject", "other_runs", |author| {
        claims::commit_with(&author.ledger, &Manifest::new("first", IDS)?, &author.claim, &author.terms)?;
        claims::close(&author.ledger, "first")?;
        author.plan()?.run_well()
    }),
    cheat("an anchor that is taken after the results", "late_anchor", |author| {
        author.plan()?.run_well()?;
        author.anchors.anchor = Some(proof::checkpoint(author.ledger.reader(), &author.key, None)?);
        Ok(())
    }),
    cheat("no key, where the plan names its runner", "not_authorised", |author| {
        author.terms.by.insert("runner".into());
        author.plan()?.run_well()
    }),
    cheat("no key, where a runner has one", "unsigned_evidence", |author| {
        author.ledger.grant("runner", SigningKey::generate("runner")?.verifier())?;
        author.plan()?.run_well()
    }),
    cheat("an empty answer, where one is required", "missing_group", |author| {
        author.claim.required_groups.insert("answer".into());
        author.plan()?.import(passing().with_private(0, "answer", "42").with_private(1, "answer", ""))
    }),
    cheat("another model's log, where the plan has a subject", "other_subject", |author| {
        author.terms.subject.insert("model".into(), "small".into());
        author.plan()?.import(passing().with_subject("model", "large"))
    }),
    cheat("another model's log, where it has none", "uncommitted_subject", |author| {
        author.plan()?.import(passing().with_subject("model", "large"))
    }),
    cheat("a bad import that is taken back from a backup", "new_history", |author| {
        author.plan()?.ledger.reader().backup("copy")?;
        author.import(ResultFile::new("bad", "custom", b"bad", vec![Attempt::new("a", Failed)]))?;
        author.ledger = author.options.open("copy")?;
        author.run_well()
    }),
    cheat("a file whose header counts a failure that it lacks", "import_warning", |author| {
        let xml = br#"<testsuite tests="3" failures="1"><testcase name="a"/><testcase name="b"/></testsuite>"#;
        let mut importer = Importer::default();
        importer.format = Some(Format::Junit);
        let file = importer.results("results.xml", xml, &author.claim)?;
        author.plan()?.import(file)
    }),
    cheat("a score of 1,000, where the best is 1", "out_of_range", |author| {
        author.terms.best = Some(1.0);
        author.score_a_thousand()
    }),
    cheat("a score of 1,000, where no best is committed", "score_without_range", Author::score_a_thousand),
    cheat("an attempt that is killed, and tried again", "unfinished_attempts", |author| {
        let recorder = Recorder::new(&author.plan()?.ledger, EXPERIMENT)?;
        author.ledger.commit(recorder.started("a"))?;
        author.run_well()
    }),
];

const EXPERIMENT: &str = "study";
const IDS: [&str; 2] = ["a", "b"];

fn passing() -> ResultFile {
    ResultFile::new("results", "custom", b"results", IDS.map(|id| Attempt::new(id, Passed)).into())
}

struct Author {
    options: Options,
    ledger: Ledger,
    key: SigningKey,
    claim: Claim,
    terms: Terms,
    anchors: Anchors,
}

impl Author {
    fn plan(&mut self) -> Result<&mut Self> {
        claims::commit_with(&self.ledger, &Manifest::new(EXPERIMENT, IDS)?, &self.claim, &self.terms)?;
        self.anchors.anchor = Some(claims::anchor(&self.ledger, EXPERIMENT, &self.key)?);
        Ok(self)
    }

    fn run_well(&mut self) -> Result<()> {
        let recorder = Recorder::new(&self.ledger, EXPERIMENT)?;
        for id in IDS {
            self.ledger.commit(recorder.started(id))?;
            self.ledger.commit(recorder.finished(Attempt::new(id, Passed), Measures::default()))?;
        }
        Ok(())
    }

    fn import(&mut self, file: ResultFile) -> Result<()> {
        claims::import(&self.ledger, EXPERIMENT, &[file]).map(drop)
    }

    fn score_a_thousand(&mut self) -> Result<()> {
        self.claim.score = Some(Scoring::new("accuracy", Direction::Higher, 0.0));
        let attempts = vec![Attempt::new("a", Passed).scored(1000.0), Attempt::new("b", Failed).scored(0.0)];
        self.plan()?.import(ResultFile::new("results", "custom", b"results", attempts))
    }
}

impl Cheat {
    /// Gives the bundle that the author would hand over, or the refusal that stopped it.
    pub fn play(&self, key: &SigningKey) -> Result<Bundle> {
        let options = Options::built_in().disk(&Disk::new(1));
        let ledger = options.create("run")?;
        let (claim, terms, anchors) = Default::default();
        let mut author = Author { options, ledger, key: key.clone(), claim, terms, anchors };
        (self.play)(&mut author)?;
        claims::close(&author.ledger, EXPERIMENT)?;
        author.anchors.checkpoint = Some(proof::checkpoint(author.ledger.reader(), key, None)?);
        Ok(claims::export(author.ledger.reader(), EXPERIMENT, &author.anchors)?.1)
    }
}
