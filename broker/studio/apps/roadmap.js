const ROW_HEIGHT = 30;
const BAR_HEIGHT = 20;

function stageName(stage) {
  return stage === "ga" ? "GA" : stage.charAt(0).toUpperCase() + stage.slice(1);
}

function stageBars(counts, width) {
  const names = counts.map(([stage]) => shortened(stageName(stage), 14));
  const most = Math.max(1, ...counts.map(([, count]) => count));
  const left = CHARACTER_WIDTH * Math.max(...names.map((name) => name.length)) + 10;
  const longest = Math.max(0, width - left - CHARACTER_WIDTH * (String(most).length + 2));
  const rows = counts.map(([stage, count], index) => {
    const [middle, length] = [ROW_HEIGHT * (index + 0.5), (longest * count) / most];
    return svg(
      "g",
      { class: "first" },
      svg("title", {}, `${stageName(stage)}: ${counted(count, "feature")}`),
      label(names[index], left - 10, middle, "end"),
      svg("rect", { class: "mark", x: left, y: middle - BAR_HEIGHT / 2, width: length, height: BAR_HEIGHT }),
      label(count, left + length + 6, middle, "start", "figure"),
    );
  });
  return [svg("line", { class: "grid", x1: left, x2: left, y1: 0, y2: ROW_HEIGHT * counts.length }), rows];
}

start(({ scope, counts, features, total }) => {
  const stages = Object.entries(counts);
  const described = stages.map(([stage, count]) => `${stageName(stage)} ${count}`).join(", ");
  return [
    heading(scope === "all" ? "Roadmap" : `Roadmap of ${scope}`, `${counted(total, "feature")} by stage`),
    chart(`Features by stage: ${described}`, ROW_HEIGHT * stages.length, (width) => stageBars(stages, width)),
    foldedTable(
      features.length < total ? `${features.length} of the features` : "The features",
      ["Stage", "Feature", "Owner", "Release"],
      features.map((one) => [stageName(one.stage), one.title, one.owner, one.target_release]),
    ),
  ];
});
