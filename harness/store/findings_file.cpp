#include "store/findings_file.hpp"

#include "model/run.hpp"
#include "store/json.hpp"

namespace tickproof::json {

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
    v.object["kind"] = "series";
    v("x", plot.x);
    v("panels", plot.panels);
    v("marks", plot.marks);
}

void fields(FieldWriter& v, const Distribution::Group& group) {
    v("name", group.name);
    v("values", group.values);
}

void fields(FieldWriter& v, const Distribution& plot) {
    v.object["kind"] = "distribution";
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
    v.object["kind"] = "intervals";
    v("x", plot.x);
    v("rows", plot.rows);
    v("marks", plot.marks);
}

void fields(FieldWriter& v, const HeatMap& map) {
    v.object["kind"] = "heatmap";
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
    v.object["kind"] = "timeline";
    v("x", plot.x);
    v("lanes", plot.lanes);
}

void fields(FieldWriter& v, const Table& table) {
    v.object["kind"] = "table";
    v("columns", table.columns);
    v("rows", table.rows);
}

void fields(FieldWriter& v, const Figure& figure) {
    v("name", figure.name);
    v("title", figure.title);
    v("caption", figure.caption);
    v("lead", figure.lead);
    std::visit([&v](const auto& body) { fields(v, body); }, figure.body);
}

void fields(FieldWriter& v, const Finding& finding) {
    for (const auto& detail : finding.details) {
        std::visit([&](const auto& value) { v(detail.first.c_str(), value); }, detail.second);
    }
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
    v.optional("figures", finding.figures);
}

void fields(FieldWriter& v, const Metric& metric) {
    v("id", metric.rule.id);
    v("label", metric.rule.label);
    v("gating", metric.rule.gating);
    v("unit", metric.unit);
    v("values", metric.values);
}

void fields(FieldWriter& v, const Change& change) {
    v("id", change.id);
    v("label", change.label);
    v("outcome", change.outcome);
    v("aspect", change.aspect);
    v("gating", change.gating);
    v("fault", change.fault);
    v("unit", change.unit);
    v("old", change.old_value);
    v("new", change.new_value);
    v("ratio", change.ratio);
    v("interval", change.interval);
    v("tolerance", change.tolerance);
    v("smallest_change", change.smallest_change);
    v("place", change.place);
    v("summary", change.summary);
    v("remedy", change.remedy);
    v.optional("waiver", change.waiver);
    v.optional("reproduce", change.reproduce);
    v.optional("readings", change.readings);
}

void fields(FieldWriter& v, const Judgement& judgement) {
    v("format", format_version);
    v("result", judgement.result);
    v("title", judgement.title);
    v("headline", judgement.headline);
    v("notices", judgement.notices);
    v("complete", judgement.complete);
    v("findings", judgement.findings);
    v("metrics", judgement.metrics);
    v("changes", judgement.changes);
    v.object["sections"] = v.object["facts"] = Json::arrayValue;
    for (const auto& [name, question] : judgement.sections) {
        v.object["sections"].append(
            encode(std::map<std::string, std::string>{{"name", name}, {"question", question}}));
    }
    for (const auto& [title, rows] : judgement.facts) {
        Json::Value& table = v.object["facts"].append(Json::objectValue);
        table["title"] = title;
        table["rows"] = Json::arrayValue;
        for (const auto& [label, text] : rows) {
            table["rows"].append(encode(std::array{label, text}));
        }
    }
}

}  // namespace tickproof::json

namespace tickproof {

std::string findings_text(const Judgement& judgement) {
    return json::print(json::encode(judgement), json::Layout::pretty) + "\n";
}

}  // namespace tickproof
