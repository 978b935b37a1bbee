// Each has a sign and a word, so that colour is never the only signal.
const SENTIMENTS = {
  positive: { sign: "▲", name: "Positive", kind: "first" },
  neutral: { sign: "●", name: "Neutral", kind: "quiet" },
  negative: { sign: "▼", name: "Negative", kind: "second" },
};

function noteEntry({ feature, sentiment, note, author, created_at }) {
  const { sign, name, kind } = SENTIMENTS[sentiment];
  const when = new Date(created_at).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
  const about = html("span", { class: "quiet" }, ` · ${name} · `, html("bdi", {}, author), ` · ${when}`);
  const mark = html("span", { class: kind, "aria-hidden": true }, `${sign} `);
  return html(
    "li",
    {},
    html("p", {}, mark, html("strong", { dir: "auto" }, feature), about),
    html("p", { class: "words", dir: "auto" }, note),
  );
}

function noteList(recent) {
  return recent.length ? html("ul", {}, recent.map(noteEntry)) : html("p", { class: "quiet" }, "No notes yet.");
}

// The result holds one page of the features, and the form offers all of them.
async function offerFeatures(select, { features, total }) {
  const offer = (listed) => {
    const titles = listed.map((one) => one.title);
    const name = ({ id, title }) => (titles.indexOf(title) < titles.lastIndexOf(title) ? `${title} (${id})` : title);
    const chosen = select.value;
    const options = listed.map((one) => html("option", { value: one.id }, name(one)));
    select.replaceChildren(html("option", { value: "" }, "Choose a feature"), ...options);
    select.value = chosen;
  };
  offer(features);
  if (features.length === total) return;
  const all = [];
  for (let offset = 0; offset < total; offset += 1000) {
    all.push(...(await callTool("feedback_form", { limit: 1000, offset })).features);
  }
  offer(all);
}

start((data) => {
  const feature = html("select", { id: "feature" });
  const choice = ([value, { name }]) => html("label", {}, html("input", { type: "radio", name: "sentiment", value }), name);
  const sentiments = html("fieldset", {}, html("legend", {}, "Sentiment"), Object.entries(SENTIMENTS).map(choice));
  // It has no maxlength, which would cut a paste short without a word.
  const note = html("textarea", { id: "note", rows: 3, dir: "auto" });
  const button = html("button", { type: "button" }, "Save note");
  const status = html("p", { role: "status" });
  const notes = html("div", {}, noteList(data.recent));

  function tell(text, kind = "problem") {
    status.className = kind;
    status.textContent = text;
  }

  function faultIn(sentiment) {
    const over = [...note.value].length - data.max_note_length;
    if (!feature.value) return "Choose a feature.";
    if (!sentiment) return "Choose a sentiment.";
    if (!note.value.trim()) return "Write the note.";
    return over > 0 ? `The note is ${counted(over, "character")} too long; shorten it, or save it in parts.` : null;
  }

  // A sandboxed frame may not submit a form, so the button's click does the work.
  button.addEventListener("click", async (event) => {
    // The second click of a double click would find the note gone, and say so in place of "Saved".
    if (event.detail > 1) return;
    const sentiment = sentiments.querySelector(":checked")?.value;
    const fault = faultIn(sentiment);
    if (fault) return tell(fault);
    button.disabled = note.readOnly = true;
    tell("Saving…", "quiet");
    try {
      const { saved, recent } = await callTool("log_feedback", { feature: feature.value, sentiment, note: note.value });
      notes.replaceChildren(noteList(recent));
      note.value = "";
      tell(`Saved as ${saved.author}.`, "quiet");
    } catch (error) {
      tell(`Saving failed, and your note is still here: ${error.message}`);
    }
    button.disabled = note.readOnly = false;
  });
  offerFeatures(feature, data).catch((error) => tell(`Only some of the features are listed: ${error.message}`));

  const field = (name, control) => html("div", { class: "field" }, html("label", { for: control.id }, name), control);
  return [
    heading("Feedback on a feature", "Saved under your name, apart from customers' feedback"),
    field("Feature", feature),
    sentiments,
    field("Note", note),
    html("div", { class: "actions" }, button, status),
    html("h2", {}, "Recent notes"),
    notes,
  ];
});
