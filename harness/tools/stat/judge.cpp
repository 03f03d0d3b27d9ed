#include "tools/stat/judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <string>

#include "model/finding.hpp"
#include "model/units.hpp"
#include "runs/judge/run_facts.hpp"
#include "stats/estimate.hpp"
#include "stats/summary.hpp"
#include "tools/stat/readings.hpp"
#include "tools/stat/stored_trial.hpp"

namespace tickproof {
namespace {

// Above this share of the count, the background moves it by more than a steady count varies.
constexpr double negligible_background = 0.01;

void add_limit(Finding& finding, const std::string& sentence, const std::string& remedy) {
    finding.verdict = Grade::limited;
    finding.summary += " " + sentence;
    finding.remedy = finding.remedy.empty() ? remedy : finding.remedy;
}

// What limits a count even when it repeats well.
void add_counting_limits(Finding& finding, const Quantity& quantity, double centre) {
    if (const std::vector<double> idle = quantity.backgrounds(); !idle.empty()) {
        const double background = median(idle);
        finding.details["background"] = background;
        if (background > negligible_background * centre) {
            add_limit(finding,
                      fmt::format("An idle machine counts {} in that time.", quantity.show(background)),
                      "Subtract the background, or count enough work to dwarf it.");
        }
    }
    if (const double least_share = quantity.tally.running_share; is_multiplexed(least_share)) {
        finding.details["running_share"] = least_share;
        add_limit(finding,
                  fmt::format("It is scaled up from as little as {} of a run.", show_percent(least_share)),
                  "Stop what else holds the PMU.");
    }
    if (quantity.tally.user_only) {
        finding.details["scope"] = std::string(name_of(Scope::user));
        finding.summary += " The kernel's share is left out.";
    }
}

std::string remedy_without_a_cause(const Quantity& quantity) {
    if (quantity.sampled) {
        return "Read task-clock instead: most kernels tell user from system time by sampling at their tick.";
    }
    return "Raise -r to expose a weak cause, or take a suspect away with --versus: `setarch -R` removes "
           "random addresses, and `taskset -c 0` migration. Wrap both commands, since a wrapper adds counts "
           "of its own.";
}

Series series_by_block(std::string name, std::vector<double> values) {
    Series series{.name = std::move(name), .y = std::move(values)};
    series.x.resize(series.y.size());
    std::iota(series.x.begin(), series.x.end(), 1.0);
    return series;
}

// The median of a quantity, with its spread, idle background and likely cause. `whose` opens the summary.
Finding quantity_finding(std::string id, const std::string& whose, const Quantity& quantity,
                         const Variation& variation) {
    if (quantity.runs.empty()) {
        return gap_finding(std::move(id), whose + quantity.label, quantity.tally.gap);
    }
    const std::string centre = quantity.show(variation.centre);
    Finding finding = variation_finding(
        std::move(id), fmt::format("{}{} (median {})", whose, quantity.label, centre), variation);
    if (finding.value) {
        finding.details["spread_percent"] = *finding.value;
    } else {
        finding.verdict = Grade::limited;
        finding.summary =
            fmt::format("{}{} is {}, from too few runs to show a spread.", whose, quantity.label, centre);
    }
    if (variation.varies && !variation.cause) {
        finding.remedy = remedy_without_a_cause(quantity);
    }
    const std::vector<double>& values = quantity.tally.values;
    finding.value = variation.centre;
    finding.unit = quantity.tally.unit;
    finding.details["repetitions"] = static_cast<double>(values.size());
    finding.details["minimum"] = minimum(values);
    finding.details["maximum"] = maximum(values);
    add_counting_limits(finding, quantity, variation.centre);
    return finding;
}

// "1.31 (1.27 to 1.36)"
std::string show_ratio(const Finding& ratio) {
    if (!ratio.value) {
        return "";
    }
    return show_number(*ratio.value) + (ratio.interval
                                            ? fmt::format(" ({} to {})", show_number(ratio.interval->front()),
                                                          show_number(ratio.interval->back()))
                                            : " (no interval)");
}

bool shows_a_difference(const Finding& ratio) {
    return ratio.interval && (ratio.interval->front() > 1 || ratio.interval->back() < 1);
}

// How many times B's quantity is A's.
Finding ratio_finding(const Quantity& a, const Quantity& b) {
    const std::string id = "stat/ratio/" + a.id;
    const std::optional<Estimate> ratio = paired_ratio(b.tally.values, a.tally.values);
    if (!ratio) {
        return not_measured(
            id, fmt::format("{} has no ratio: {}.", a.label,
                            a.runs.empty() || b.runs.empty() ? "it was not measured for both commands"
                                                             : "A counted none"));
    }
    Finding finding{.id = id, .value = ratio->value, .interval = ratio->interval};
    finding.summary = fmt::format("B's {} is {} times A's.", a.label, show_ratio(finding));
    finding.details["differs"] = shows_a_difference(finding);
    if (!ratio->interval) {
        add_limit(finding, "The runs give no interval.", "Raise -r, or count more work.");
    }
    return finding;
}

// Every run's value, in the order of the blocks. `b` may be null.
Figure runs_figure(const Quantity& a, const Quantity* b, std::size_t position, std::string title) {
    Panel panel{.y = {.label = a.label, .unit = a.tally.unit}};
    const auto add = [&](const std::string& name, const Quantity& quantity) {
        panel.series.push_back(series_by_block(name, quantity.tally.values));
        if (!quantity.backgrounds().empty()) {
            panel.series.push_back(series_by_block("idle, after " + name, quantity.backgrounds()));
        }
    };
    add(b != nullptr ? "A" : "the command", a);
    if (b != nullptr && !b->runs.empty()) {
        add("B", *b);
    }
    return {.name = fmt::format("stat-runs-{}", position + 1),
            .title = std::move(title),
            .caption =
                "Each point is one run, in the order they ran. A high first point is a cold cache, a slope "
                "is drift, and a lone spike is a disturbance.",
            .body = SeriesPlot{.x = {.label = "Run"}, .panels = {std::move(panel)}}};
}

struct Examined {
    Quantity quantity;
    Variation variation;
    Finding finding;
};

// One quantity: of the command, which is A, and of what it is compared with.
struct StatRow {
    Examined a;
    std::optional<Examined> b;
    std::optional<Finding> ratio;
};

Examined examine(const Quantity& quantity, const std::string& prefix, const std::string& whose) {
    const Variation variation = explain_variation(quantity.runs);
    return {quantity, variation, quantity_finding(prefix + quantity.id, whose, quantity, variation)};
}

std::vector<StatRow> stat_rows(const Run& run) {
    const bool versus = run.manifest.plan.commands.size() > 1;
    const std::vector<Quantity> others = read_quantities(run, 1);
    std::vector<StatRow> rows;
    for (const Quantity& quantity : read_quantities(run, 0)) {
        StatRow row{.a = examine(quantity, "stat/", versus ? "A's " : "")};
        if (const auto other = std::ranges::find(others, quantity.id, &Quantity::id);
            versus && other != others.end()) {
            row.b = examine(*other, "stat/versus/", "B's ");
            row.ratio = ratio_finding(quantity, *other);
        }
        rows.push_back(std::move(row));
    }
    return rows;
}

// The command's times, each with a value from every run.
Metrics stat_metrics(const std::vector<StatRow>& rows) {
    Metrics metrics;
    for (const StatRow& row : rows) {
        if (const Quantity& quantity = row.a.quantity; quantity.tally.unit == "ns") {
            metrics.push_back({.rule = {.id = row.a.finding.id, .label = quantity.label},
                               .unit = quantity.tally.unit,
                               .values = quantity.tally.values});
        }
    }
    return metrics;
}

std::string median_cell(const Examined& side) {
    if (side.quantity.runs.empty()) {
        return "not measured";
    }
    // A share of nothing would mean nothing.
    if (side.variation.centre == 0 && side.variation.spread > 0) {
        return "0, up to " + side.quantity.show(maximum(side.quantity.tally.values));
    }
    return side.quantity.show(side.variation.centre) +
           (side.variation.has_spread() ? fmt::format(" ±{:.1f}%", 100 * side.variation.spread) : "");
}

std::string note_cell(const Examined& side) {
    const Quantity& quantity = side.quantity;
    if (quantity.runs.empty()) {
        const std::optional<Obstacle> obstacle = quantity.tally.gap.obstacle;
        return std::string(obstacle ? name_of(*obstacle) : "");
    }
    std::vector<std::string> notes;
    if (side.variation.varies) {
        notes.push_back(side.variation.cause ? fmt::format("cause: {}", name_of(*side.variation.cause))
                                             : "no cause found");
    } else if (side.variation.has_spread()) {
        notes.emplace_back("steady");
    }
    if (const std::vector<double> idle = quantity.backgrounds(); !idle.empty()) {
        notes.push_back("idle " + quantity.show(median(idle)));
    }
    if (is_multiplexed(quantity.tally.running_share)) {
        notes.emplace_back("multiplexed");
    }
    if (quantity.tally.user_only) {
        notes.emplace_back("user only");
    }
    return fmt::format("{}", fmt::join(notes, ", "));
}

Table stat_digest(const std::vector<StatRow>& rows) {
    Table table{.columns = {"Quantity", "Median ±spread", "Notes"}};
    if (rows.front().b) {
        table.columns = {"Quantity", "A", "B", "B/A (95%)", "Notes"};
    }
    for (const StatRow& row : rows) {
        std::vector<std::string> cells{row.a.quantity.label, median_cell(row.a)};
        std::string note = note_cell(row.a);
        if (row.b && row.ratio) {
            cells.insert(cells.end(), {median_cell(*row.b), show_ratio(*row.ratio)});
            const std::string other = note_cell(*row.b);
            note = note == other ? note : fmt::format("A {}; B {}", note, other);
        }
        cells.resize(table.columns.size());
        cells.back() = note;
        table.rows.push_back(std::move(cells));
    }
    return table;
}

Figure ratios_figure(const std::vector<StatRow>& rows, const std::string& title) {
    Intervals plot{.x = {.label = "B over A"}, .marks = {{1, "equal"}}};
    for (const StatRow& row : rows) {
        if (row.ratio && row.ratio->value) {
            plot.rows.push_back(
                {.label = row.a.quantity.label + (row.ratio->interval ? "" : " (no interval)"),
                 .value = *row.ratio->value,
                 .interval = row.ratio->interval});
        }
    }
    return {.name = "stat-ratios",
            .title = title,
            .caption =
                "Each bar is a 95% interval from runs paired by block. One that crosses the line shows no "
                "difference.",
            .body = std::move(plot),
            .lead = true};
}

// Clauses on why the run cannot pass. Adds the reasons and remedies to the notices.
Doubts stat_doubts(const Run& run, const std::vector<StatRow>& rows, std::vector<std::string>& notices) {
    Doubts doubts;
    if (!run.manifest.complete) {
        doubts.push_back(
            {DoubtKind::stopped_early,
             show_count(std::ranges::count(run.trials, Status::ok, &Trial::status), "finished run")});
    }
    for (const Trial& trial : run.trials) {
        if (trial.status != Status::ok) {
            doubts.push_back({DoubtKind::verbatim, trial.message});
        }
    }
    std::map<std::string, std::vector<std::string>> events_by_gap;
    std::vector<std::string> absent;
    for (const StatRow& row : rows) {
        const Quantity& worse = row.b && !row.a.quantity.runs.empty() ? row.b->quantity : row.a.quantity;
        if (worse.named && worse.runs.empty()) {
            absent.push_back(worse.label);
            events_by_gap[worse.tally.gap.reason + " " + worse.tally.gap.remedy].push_back(worse.label);
        }
    }
    for (const auto& [gap, events] : events_by_gap) {
        notices.push_back(fmt::format("{}: {}", fmt::join(events, ", "), gap));
    }
    if (!absent.empty()) {
        doubts.push_back({DoubtKind::not_measured, fmt::format("{}", fmt::join(absent, ", "))});
    }
    if (doubts.empty() && rows.front().a.quantity.runs.empty()) {
        doubts.push_back({DoubtKind::nothing_measured});
    }
    return doubts;
}

bool left_processes_running(const Trial& trial) {
    const auto left = trial.series.find(command_trial::left_running);
    return left != trial.series.end() && !left->second.empty() && left->second.front() > 0;
}

// What the answer is about: the first named event that varies, else the first named, else the wall time.
StatRow& lead_row(std::vector<StatRow>& rows) {
    return *std::ranges::max_element(rows, {}, [](const StatRow& row) {
        const bool named = row.a.quantity.named && !row.a.quantity.runs.empty();
        return std::pair(named, named && row.a.variation.varies);
    });
}

std::string stat_headline(const StatRow& lead) {
    const bool named = lead.a.quantity.named;
    if (lead.ratio && lead.ratio->value) {
        const std::string doubt = shows_a_difference(*lead.ratio) ? "" : ", which shows no difference";
        return named ? fmt::format("B's {} is {} times A's{}: {} against {}.", lead.a.quantity.label,
                                   show_ratio(*lead.ratio), doubt, median_cell(*lead.b), median_cell(lead.a))
                     : fmt::format("B takes {} times as long as A{}.", show_ratio(*lead.ratio), doubt);
    }
    const Variation& variation = lead.a.variation;
    const std::string why = variation.varies ? "; " + cause_clause(variation) : ", which is steady";
    return fmt::format("{}{} {} over {}{}.", named && lead.b ? "A's " : "",
                       named ? lead.a.quantity.label + " is" : "The command takes", median_cell(lead.a),
                       show_count(std::ssize(lead.a.quantity.runs), "run"),
                       variation.has_spread() ? why : "");
}

std::vector<std::pair<std::string, Facts>> stat_facts(const Run& run) {
    const Manifest& manifest = run.manifest;
    return {{"Run",
             {{"Started", manifest.started},
              {"Measured for", show_time(manifest.duration_s * second)},
              {"Runs of all commands and passes", std::to_string(run.trials.size())},
              {"Passes", std::to_string(manifest.jobs.size() / manifest.plan.commands.size())},
              {"Warm-up runs", std::to_string(manifest.plan.warmups)},
              {"Before each run", manifest.plan.prepare.empty() ? "nothing" : manifest.plan.prepare},
              {"Seed", std::to_string(manifest.plan.seed)},
              {"tickproof", manifest.version}}},
            {"Machine", Facts(manifest.machine.begin(), manifest.machine.end())}};
}

void add_figures(std::vector<StatRow>& rows, const Table& digest) {
    StatRow& lead = lead_row(rows);
    if (lead.a.quantity.runs.empty()) {
        return;
    }
    lead.a.finding.figures.push_back(
        {.name = "stat-table",
         .title = stat_headline(lead),
         .caption = "The median of the runs, and their standard deviation as a share of the mean.",
         .body = digest,
         .lead = true});
    if (lead.ratio && lead.ratio->value) {
        lead.ratio->figures.push_back(ratios_figure(rows, lead.ratio->summary));
    }
    for (std::size_t index = 0; index < rows.size(); ++index) {
        StatRow& row = rows[index];
        if (row.a.quantity.runs.size() > 1) {
            const std::string title = row.ratio && row.ratio->value
                                          ? row.ratio->summary
                                          : fmt::format("{} is {}", row.a.quantity.label, median_cell(row.a));
            row.a.finding.figures.push_back(
                runs_figure(row.a.quantity, row.b ? &row.b->quantity : nullptr, index, title));
            row.a.finding.figures.back().lead = &row == &lead && row.a.quantity.named;
        }
    }
}

// The table names a cause; a key finding gives its evidence and the remedy.
bool needs_explaining(const Examined& side, const Run& run) {
    return run.manifest.plan.events.empty() ? side.variation.cause.has_value()
                                            : side.quantity.named && side.variation.varies;
}

}  // namespace

Judgement judge_commands(const Run& run) {
    const std::vector<std::string>& commands = run.manifest.plan.commands;
    std::vector<StatRow> rows = stat_rows(run);
    Judgement judgement{.title = commands.size() > 1
                                     ? fmt::format("A: {} versus B: {}", commands[0], commands[1])
                                     : commands[0],
                        .about = about_run(run.manifest),
                        .notices = run.manifest.notices,
                        .complete = run.manifest.complete,
                        .sections = {{"stat", "What does the command count, and why does that vary?"}},
                        .facts = stat_facts(run),
                        .metrics = stat_metrics(rows),
                        .digest = stat_digest(rows)};
    if (std::ranges::any_of(run.trials, left_processes_running)) {
        judgement.notices.emplace_back(
            "The command left processes running; what they did after it ended is not counted.");
    }
    judgement.doubts = stat_doubts(run, rows, judgement.notices);
    judgement.decide();
    judgement.headline = judgement.result == Result::pass
                             ? stat_headline(lead_row(rows))
                             : fmt::format("No verdict: {}.", fmt::join(describe(judgement.doubts), "; "));
    add_figures(rows, judgement.digest);
    for (StatRow& row : rows) {
        row.a.finding.key = needs_explaining(row.a, run);
        judgement.findings.push_back(std::move(row.a.finding));
        if (row.b && row.ratio) {
            row.b->finding.key = needs_explaining(*row.b, run);
            append(judgement.findings, {row.b->finding, *row.ratio});
        }
    }
    return judgement;
}

}  // namespace tickproof
