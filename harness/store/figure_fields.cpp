#include "store/figure_fields.hpp"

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

void fields(FieldWriter& v, const Table::Link& link) {
    v("row", link.row);
    v("column", link.column);
    v("path", link.path);
}

void fields(FieldWriter& v, const Table& table) {
    v.object["kind"] = "table";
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

}  // namespace tickproof::json
