const BADGES = {
  apart: "A gap, or a deep dip in the number of rows, parts it from the others.",
  touching: "It runs into a neighbour, so the border could be drawn elsewhere.",
  reproduces: "It comes back when the method runs again on other rows.",
  "does not reproduce": "It often fails to come back on other rows, or comes back with other borders.",
};
const REASSURING = ["apart", "reproduces"];
const termsFor = (noun) => ({
  Rule: `A short test, in the table's own units, that most rows of a ${noun} pass and few others do. A blank cell fails it.`,
  Separates: `How much this one column tells about a row's ${noun}, from 0% to 100%.`,
  "Typical, borderline": `Rows at the heart of a ${noun}, and rows that lie most among other ${noun}s.`,
  Noise: `Rows that fit no ${noun}. They get the label -1, and no name.`,
  AMI: "Adjusted mutual information: how well two divisions of the rows agree, from 0 (as by chance) to 1 (the same).",
  Interval: "The range in brackets after an outcome. Ranges like it hold the true value 95 times in 100.",
  Skyline: "The candidates that no other beats on both of two indices.",
  Support: "The share of the evidence that speaks for this number of clusters. All numbers together have 100%.",
  Index: "A published formula that scores a clustering. Each votes for the number that it scores best.",
});

const badge = (word) => make("span", { class: `badge ${REASSURING.includes(word) ? "good" : ""}`, title: BADGES[word] }, word);

function glossary(noun, results, terms) {
  const used = new Set(results.flatMap((result) => [result, ...result.clusters]).flatMap(({ badges }) => badges));
  const entries = [...Object.keys(BADGES).filter((word) => used.has(word)).map((word) => [badge(word), BADGES[word]]),
    ...terms.map((term) => [term, termsFor(noun)[term]])];
  return make("dl", { class: "glossary" }, entries.map(([term, meaning]) => make("div", {}, make("dt", {}, term), make("dd", {}, meaning))));
}
