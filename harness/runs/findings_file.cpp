#include "runs/findings_file.hpp"

#include <algorithm>
#include <variant>

#include "model/error.hpp"
#include "model/figure.hpp"
#include "model/run.hpp"
#include "model/units.hpp"
#include "runs/json.hpp"
#include "system/files.hpp"

namespace tickproof::json {

// Figures are only written: the report package reads them.
void fields(FieldWriter& v, const Axis& axis) {
    v("label", axis.label);
    v("unit", axis.unit);
    v("log", axis.log);
}

void fields(FieldWriter& v, const Mark& mark) {
    v("value", mark.value);
    v("label", mark.label);
}

void fields(FieldWriter& v, const Series& series) {
    v("name", series.name);
    v("x", series.x);
    v("y", series.y);
    v("low", series.low);
    v("high", series.high);
    v("joined", series.joined);
}

void fields(FieldWriter& v, const Panel& panel) {
    v("y", panel.y);
    v("series", panel.series);
    v("marks", panel.marks);
}

void fields(FieldWriter& v, const SeriesPlot& plot) {
    v("kind", "series");
    v("x", plot.x);
    v("panels", plot.panels);
    v("marks", plot.marks);
}

void fields(FieldWriter& v, const Distribution::Group& group) {
    v("name", group.name);
    v("values", group.values);
}

void fields(FieldWriter& v, const Distribution& plot) {
    v("kind", "distribution");
    v("x", plot.x);
    v("groups", plot.groups);
    v("marks", plot.marks);
}

void fields(FieldWriter& v, const Intervals::Row& row) {
    v("label", row.label);
    v("group", row.group);
    v("value", row.value);
    v("interval", row.interval);
}

void fields(FieldWriter& v, const Intervals& plot) {
    v("kind", "intervals");
    v("x", plot.x);
    v("rows", plot.rows);
    v("marks", plot.marks);
}

void fields(FieldWriter& v, const HeatMap& map) {
    v("kind", "heatmap");
    v("x", map.x);
    v("y", map.y);
    v("value", map.value);
    v("columns", map.columns);
    v("rows", map.rows);
    v("cells", map.cells);
    v("scale_covers", map.scale_covers);
}

void fields(FieldWriter& v, const Timeline::Span& span) {
    v("from", span.from);
    v("to", span.to);
    v("label", span.label);
    v("tone", span.tone);
}

void fields(FieldWriter& v, const Timeline::Lane& lane) {
    v("label", lane.label);
    v("group", lane.group);
    v("spans", lane.spans);
    v("note", lane.note);
}

void fields(FieldWriter& v, const Timeline& plot) {
    v("kind", "timeline");
    v("x", plot.x);
    v("lanes", plot.lanes);
}

void fields(FieldWriter& v, const Table::Link& link) {
    v("row", link.row);
    v("column", link.column);
    v("path", link.path);
}

void fields(FieldWriter& v, const Table& table) {
    v("kind", "table");
    v("columns", table.columns);
    v("rows", table.rows);
    v.optional("links", table.links);
    v.optional("tones", table.tones);
}

void fields(FieldWriter& v, const Figure& figure) {
    v("name", figure.name);
    v("title", figure.title);
    v("caption", figure.caption);
    v("lead", figure.lead);
    std::visit([&v](const auto& body) { fields(v, body); }, figure.body);
}

// Details sit beside the fixed fields, which outrank them.
void details_and_figures(FieldWriter& v, const Finding& finding) {
    v.optional("figures", finding.figures);
    for (const auto& detail : finding.details) {
        if (!v.object.HasMember(detail.first.c_str())) {
            std::visit([&](const auto& value) { v(detail.first, value); }, detail.second);
        }
    }
}

void details_and_figures(const FieldReader& v, Finding& finding) {
    const Value fixed = encode(finding);
    for (const auto& [key, value] : v.object.GetObject()) {
        if (fixed.HasMember(key)) {
            continue;
        }
        const std::string name = as_text(key);
        if (value.IsBool()) {
            finding.details[name] = value.GetBool();
        } else if (value.IsNumber()) {
            finding.details[name] = value.GetDouble();
        } else if (value.IsString()) {
            finding.details[name] = as_text(value);
        } else if (value.IsArray() && std::ranges::all_of(items(value), &Value::IsInt64)) {
            finding.details[name] = decode<std::vector<std::int64_t>>(value);
        }
    }
}

template <typename V>
void fields(V& v, FaultScope& scope) {
    v("site", scope.site);
    v("form", scope.form);
    v.optional("type", scope.type);
    v.optional("command", scope.command);
}

template <typename V>
void fields(V& v, FaultReport& report) {
    v("kind", report.kind);
    v("scope", report.scope);
    v("severity", report.severity);
    v("count", report.count);
    v("trials", report.trials);
}

template <typename V>
void fields(V& v, Finding& finding) {
    v("id", finding.id);
    v("verdict", finding.verdict);
    v("fault", finding.fault);
    v("value", finding.value);
    v("unit", finding.unit);
    v("interval", finding.interval);
    v("summary", finding.summary);
    v("remedy", finding.remedy);
    v("key", finding.key);
    v.optional("subject", finding.subject);
    v.optional("reports", finding.reports);
    if (finding.fault) {
        v.added("known", finding.known);
        v.optional("waiver", finding.waiver);
    }
    details_and_figures(v, finding);
    if constexpr (std::is_same_v<V, FieldReader>) {
        // A record without reports marks a fault of event stamps by its share of the events.
        const Value& share = member(v.object, "share");
        if (finding.fault && finding.reports.empty() && share.IsNumber()) {
            finding.reports = {{*finding.fault, {FaultSite::events}, share.GetDouble()}};
        }
    }
}

template <typename V>
void fields(V& v, Metric& metric) {
    MetricRule& rule = metric.rule;
    v("id", rule.id);
    v("label", rule.label);
    v("gating", rule.gating);
    v.defaulted("aspect", rule.aspect, Aspect::level);
    v.defaulted("place", rule.place, Place::unknown);
    v.optional("higher_is_better", rule.higher_is_better);
    v.optional("tolerance", rule.tolerance);
    v.optional("least_change", rule.least_change);
    v.optional("by_events", rule.by_events);
    v.optional("host_twin", rule.host_twin);
    v.optional("part_of", rule.part_of);
    v("unit", metric.unit);
    v.optional("work", metric.work);
    // A value that is not finite is written as null.
    std::vector<std::optional<double>> values(metric.values.begin(), metric.values.end());
    v("values", values);
    if constexpr (std::is_same_v<V, FieldReader>) {
        for (const std::optional<double>& value : values) {
            metric.values.push_back(value.value_or(NAN));
        }
    }
}

template <typename V>
void fields(V& v, Change& change) {
    v("id", change.id);
    v("label", change.label);
    v.optional("subject", change.subject);
    v("outcome", change.outcome);
    v("aspect", change.aspect);
    v("gating", change.gating);
    v.optional("required", change.required);
    v.optional("higher_is_better", change.higher_is_better);
    v("fault", change.fault);
    v("unit", change.unit);
    v("old", change.old_value);
    v("new", change.new_value);
    v("ratio", change.ratio);
    v("interval", change.interval);
    v("tolerance", change.tolerance);
    v("smallest_change", change.smallest_change);
    v.added("p_value", change.p_value);
    v("place", change.place);
    v("summary", change.summary);
    v("remedy", change.remedy);
    v.optional("waiver", change.waiver);
    v.optional("reproduce", change.reproduce);
    v.optional("readings", change.readings);
    if constexpr (std::is_same_v<V, FieldWriter>) {
        v("fails", change.fails());
        v("blocks_a_pass", change.blocks_a_pass());
    }
}

template <typename V>
void fields(V& v, ChangeGroup& group) {
    v("outcome", group.outcome);
    v("place", group.place);
    v("title", group.title);
    v("basis", group.basis);
    v("ids", group.ids);
}

template <>
struct Codec<Doubt> {
    static Value encode(const Doubt& doubt) { return json::encode(describe(doubt)); }
    static Doubt decode(const Value& value) {
        return {DoubtKind::verbatim, json::decode<std::string>(value)};
    }
};

template <typename V>
void fields(V& v, Disturbance& disturbance) {
    v("kind", disturbance.kind);
    v.optional("suite", disturbance.suite);
    v("most_slowdown", disturbance.most_slowdown);
    v.optional("stalls", disturbance.stalls);
    v.optional("clock_mhz", disturbance.clock_mhz);
}

template <typename V>
void fields(V& v, std::pair<std::string, std::string>& section) {
    v("name", section.first);
    v("question", section.second);
}

template <typename V>
void fields(V& v, Answer& answer) {
    v("section", answer.section);
    v("summary", answer.summary);
    v.optional("question", answer.question);
    v.optional("reply", answer.reply);
    v.optional("columns", answer.columns);
    v.optional("rows", answer.rows);
}

// A fact is stored as [label, text].
template <typename V>
void fact_rows(V& v, const char* name, Facts& facts) {
    std::vector<std::array<std::string, 2>> rows;
    for (const auto& [label, text] : facts) {
        rows.push_back({label, text});
    }
    v.added(name, rows);
    if constexpr (std::is_same_v<V, FieldReader>) {
        for (const auto& [label, text] : rows) {
            facts.emplace_back(label, text);
        }
    }
}

template <typename V>
void fields(V& v, std::pair<std::string, Facts>& table) {
    v("title", table.first);
    fact_rows(v, "rows", table.second);
}

template <typename V>
void fields(V& v, Judgement& judgement) {
    int format = format_version;
    v("format", format);
    v("result", judgement.result);
    v("title", judgement.title);
    v("headline", judgement.headline);
    v.optional("short_headline", judgement.short_headline);
    fact_rows(v, "about", judgement.about);
    v.optional("answers", judgement.answers);
    v("notices", judgement.notices);
    v("complete", judgement.complete);
    v("findings", judgement.findings);
    v.added("doubts", judgement.doubts);
    v.optional("disturbances", judgement.disturbances);
    v.added("metrics", judgement.metrics);
    v.added("changes", judgement.changes);
    v.optional("change_groups", judgement.change_groups);
    v("sections", judgement.sections);
    v("facts", judgement.facts);
}

Value encode_judgement(const Judgement& judgement) {
    return encode(judgement);
}

Judgement decode_judgement(const Value& value) {
    return decode<Judgement>(value);
}

}  // namespace tickproof::json

namespace tickproof {

std::string findings_text(const Judgement& judgement) {
    return json::print(json::encode(judgement), json::Layout::pretty) + "\n";
}

Judgement load_findings(const std::filesystem::path& path) {
    // Many times what the longest profile writes.
    constexpr std::uintmax_t limit_bytes = 64 * mebibyte;
    const std::string text = read_file(path, limit_bytes);
    try {
        return json::decode<Judgement>(json::parse_document(text, "findings", "findings file"));
    } catch (const json::Malformed& cause) {
        throw Error("read " + path.string(), cause.what(),
                    "Use an undamaged file, and a tickproof at least as new as the one that wrote it.");
    }
}

}  // namespace tickproof
