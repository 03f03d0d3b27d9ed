#include "workloads/user/point.hpp"

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "system/nearest_names.hpp"
#include "workloads/user/formula.hpp"

namespace tickproof::user {
namespace {

constexpr std::size_t most_sizes = 16;
constexpr std::size_t most_points = 256;

struct NamedAxis {
    std::string name;
    std::vector<std::string> values;
    FileLine place;
};

// So that it can stand in an id, a build option and a file's name.
bool is_word(const std::string& text, const char* signs) {
    constexpr std::size_t longest = 32;
    const std::locale& ascii = std::locale::classic();
    return !text.empty() && text.size() <= longest &&
           boost::all(text, boost::is_alnum(ascii) || boost::is_any_of(signs));
}

bool is_name(const std::string& text) {
    return is_word(text, "_") && std::isdigit(text.front()) == 0;
}

void add_value(NamedAxis& axis, const std::string& value, const Field& item) {
    if (std::ranges::count(axis.values, value) > 0) {
        throw item.place().mistake(fmt::format("the {} {} is given twice", axis.name, value));
    }
    axis.values.push_back(value);
}

NamedAxis read_sizes(const Field& field) {
    NamedAxis axis{.name = "size", .place = field.place()};
    for (const Field& item : field.items(most_sizes)) {
        if (!item.node->is_number()) {
            throw item.place().mistake("a size is not a number");
        }
        add_value(axis, std::to_string(read_count(item, {}, std::numeric_limits<int>::max())), item);
    }
    std::ranges::sort(axis.values, {}, [](const std::string& size) { return std::stoi(size); });
    return axis;
}

NamedAxis read_axis(const Field& field) {
    if (!is_name(field.key)) {
        throw field.place().mistake(fmt::format("an axis cannot be called \"{}\"", field.key),
                                    "Name it as you would a variable in C, in up to 32 characters.");
    }
    NamedAxis axis{.name = field.key, .place = field.place()};
    for (const Field& item : field.items(most_points)) {
        const toml::node& node = *item.node;
        const std::string value = node.is_integer() ? std::to_string(node.as_integer()->get())
                                  : node.is_floating_point()
                                      ? fmt::format("{:#}", node.as_floating_point()->get())
                                  : node.is_boolean() ? (node.as_boolean()->get() ? "1" : "0")
                                                      : node.value_or(std::string());
        if (!is_word(value, "_.+-")) {
            throw item.place().mistake(
                fmt::format("a value of `{}` is neither a number nor a word", field.key),
                "A word has up to 32 letters, digits and _ . + -");
        }
        add_value(axis, value, item);
    }
    return axis;
}

// The size, and then the rest in the file's order.
std::vector<NamedAxis> read_axes(const Field& top) {
    std::vector<NamedAxis> axes;
    if (const std::optional<Field> sizes = top.find("sizes")) {
        axes.push_back(read_sizes(*sizes));
    }
    const std::optional<Field> table = top.find("axes");
    if (table && !table->node->is_table()) {
        throw table->place().mistake("`axes` is not a table",
                                     "Write [axes], and under it lines such as tile = [8, 16].");
    }
    std::vector<Field> fields;
    if (table) {
        for (const auto& [name, values] : *table->node->as_table()) {
            fields.push_back(table->at(std::string(name.str())));
        }
    }
    std::ranges::sort(fields, [](const Field& one, const Field& other) {
        return one.node->source().begin < other.node->source().begin;
    });
    for (const Field& field : fields) {
        if (field.key != "size") {
            axes.push_back(read_axis(field));
        } else if (top.find("sizes")) {
            throw field.place().mistake("`sizes` already gives the axis `size`");
        } else {
            axes.insert(axes.begin(), read_sizes(field));
        }
    }
    return axes;
}

}  // namespace

std::optional<std::string> Point::value_of(std::string_view axis) const {
    const auto found = std::ranges::find(axes, axis);
    return found == axes.end() ? std::nullopt : std::optional(values.at(found - axes.begin()));
}

std::string Point::id() const {
    std::vector<std::string> parts(axes.size());
    std::ranges::transform(axes, values, parts.begin(),
                           [](const std::string& axis, const std::string& value) {
                               return axis == "size" ? value : axis + "=" + value;
                           });
    return parts.empty() ? "default" : boost::join(parts, "/");
}

std::string Point::place() const {
    std::string words;
    for (std::size_t index = 0; index < axes.size(); ++index) {
        words += fmt::format("{} {} {}", index == 0 ? "at" : ",", axes[index], values.at(index));
    }
    return words;
}

std::string Point::fill(const Field& field) const {
    std::string text = field.text();
    for (std::size_t index = 0; index < axes.size(); ++index) {
        boost::replace_all(text, "{" + axes[index] + "}", values.at(index));
    }
    for (std::size_t brace = text.find('{'); is_swept() && brace != std::string::npos;
         brace = text.find('{', brace + 1)) {
        if (const std::string name = text.substr(brace + 1, text.find('}', brace) - brace - 1);
            is_name(name)) {
            throw field.place().mistake(fmt::format("there is no axis `{}`", name), did_you_mean(name, axes));
        }
    }
    return text;
}

std::vector<Point> read_points(const Field& top) {
    std::vector<Point> points(1);
    for (const NamedAxis& axis : read_axes(top)) {
        if (points.size() * axis.values.size() > most_points) {
            throw axis.place.mistake(
                fmt::format("with `{}`, the axes span over {} points", axis.name, most_points),
                "Give fewer values, or split the sweep over several files.");
        }
        std::vector<Point> wider;
        for (const Point& point : points) {
            for (const std::string& value : axis.values) {
                Point& next = wider.emplace_back(point);
                next.axes.push_back(axis.name);
                next.values.push_back(value);
            }
        }
        points = std::move(wider);
    }
    return points;
}

}  // namespace tickproof::user
