#pragma once

#include <array>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/names.hpp"

namespace tickproof {

// Ticks in "ns" and "B" get a prefix, and "date" (days since 1970) gives dates; other units stay as they are.
struct Axis {
    std::string label;
    std::string unit;
    bool log = false;
};

// A labelled line across a plot, at one value of an axis.
struct Mark {
    double value = 0;
    std::string label;
};

struct Series {
    std::string name;
    std::vector<double> x;
    std::vector<double> y;    // NaN leaves a gap
    std::vector<double> low;  // a band around y, or empty
    std::vector<double> high;
    bool joined = true;  // false: points alone
};

struct Panel {
    Axis y;
    std::vector<Series> series;
    std::vector<Mark> marks;
};

// Panels stacked over one x axis.
struct SeriesPlot {
    Axis x;
    std::vector<Panel> panels;
    std::vector<Mark> marks;
};

struct Distribution {
    struct Group {
        std::string name;
        std::vector<double> values;
    };
    Axis x;
    std::vector<Group> groups;
    std::vector<Mark> marks;
};

struct Intervals {
    struct Row {
        std::string label;
        std::string group;  // rows with one label and different groups stand together
        double value = 0;
        std::optional<std::array<double, 2>> interval;
    };
    Axis x;
    std::vector<Row> rows;
    std::vector<Mark> marks;
};

struct HeatMap {
    Axis x;
    Axis y;
    Axis value;
    std::vector<std::string> columns;
    std::vector<std::string> rows;
    std::vector<std::vector<double>> cells;  // by row; NaN was not measured
    std::vector<double>
        scale_covers;  // values that the colours span too, so that noise does not fill the scale
};

// `plain` spans are parts of a whole, each told apart by its label; the others are grades.
enum class Tone { plain, good, fair, poor, bad, unknown };
constexpr std::array<std::string_view, 6> spellings(Tone /*tag*/) {
    return {"plain", "good", "fair", "poor", "bad", "unknown"};
}

// Lanes of labelled spans along one axis: stacked costs, or grades over a range of durations.
struct Timeline {
    struct Span {
        double from = 0;
        double to = 0;
        std::string label;  // for the legend
        Tone tone = Tone::plain;
    };
    struct Lane {
        std::string label;
        std::string group;  // a heading over consecutive lanes
        std::vector<Span> spans;
        std::string note;  // at the lane's end
    };
    Axis x;
    std::vector<Lane> lanes;
};

struct Table {
    // Makes a cell's text a link.
    struct Link {
        std::size_t row = 0;
        std::size_t column = 0;
        std::string path;  // of a file, from the page's folder; never a URL
    };

    std::vector<std::string> columns;
    std::vector<std::vector<std::string>> rows;
    std::vector<Link> links;
    std::vector<Tone> tones;  // none, or one for each row, whose first cell says the same in words

    // The same as a spreadsheet wants it, with plain numbers. It is not stored, but saved as a CSV file.
    struct Sheet {
        using Cell = std::variant<std::string, double>;
        std::vector<std::string> columns;
        std::vector<std::vector<Cell>> rows;
    };
    Sheet sheet;
};

struct Figure {
    std::string name;     // unique in the run, and the stem of its PNG: "timers-trust-map"
    std::string title;    // states the conclusion
    std::string caption;  // how to read it
    std::variant<SeriesPlot, Distribution, Intervals, HeatMap, Timeline, Table> body;
    bool lead = false;  // shown at the top of the report
};

}  // namespace tickproof
