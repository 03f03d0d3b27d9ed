#include "workloads/user/description.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "system/nearest_names.hpp"
#include "workloads/user/formula.hpp"

namespace tickproof::user {
namespace {

constexpr std::size_t most_arguments = 64;
constexpr std::size_t most_launches = 16;
constexpr std::int64_t most_work_items = std::int64_t{1} << 40;

std::vector<std::string> launch_keys_and(std::vector<std::string> more) {
    more.insert(more.end(), {"kernel", "global", "local", "grid", "block", "arguments"});
    return more;
}

// OpenCL's key, or CUDA's.
std::optional<Field> either(const Field& table, const std::string& one, const std::string& other) {
    if (table.find(one) && table.find(other)) {
        throw table.at(other).place().mistake(fmt::format("`{}` and `{}` say the same", one, other),
                                              "Give one of them.");
    }
    return table.find(table.find(one) ? one : other);
}

DescribedSize read_work_size(const Field& field, const Point& point) {
    DescribedSize work{.place = field.place()};
    for (const Field& item : field.items(3)) {
        work.items.push_back(read_count(item, point, most_work_items));
    }
    return work;
}

void read_work_sizes(const Field& table, const Point& point, DescribedLaunch& launch) {
    const std::optional<Field> whole = either(table, "global", "grid");
    const std::optional<Field> group = either(table, "local", "block");
    if (whole || launch.global.items.empty()) {
        launch.global = read_work_size(whole ? *whole : table.at("global"), point);
        launch.local = {};
    }
    if (group) {
        launch.local = read_work_size(*group, point);
    }
    std::vector<std::size_t>& global = launch.global.items;
    std::vector<std::size_t>& local = launch.local.items;
    if (table.find("grid")) {
        if (!group) {
            throw whole->place().mistake("`grid` counts blocks, and `block` is missing");
        }
        global.resize(std::max(global.size(), local.size()), 1);
        local.resize(global.size(), 1);
        for (std::size_t side = 0; side < global.size(); ++side) {
            if (global[side] > most_work_items / local[side]) {
                throw whole->place().mistake("the grid has too many threads");
            }
            global[side] *= local[side];
        }
    }
    if (!local.empty() && local.size() != global.size()) {
        throw launch.local.place.mistake("the local and the global size differ in their number of dimensions",
                                         "Give both as lists of one length.");
    }
    if (!local.empty() && !std::ranges::equal(global, local, [](std::size_t all, std::size_t each) {
            return all % each == 0;
        })) {
        throw launch.local.place.mistake(
            fmt::format("the local size {} does not divide the global size {} {}", fmt::join(local, " x "),
                        fmt::join(global, " x "), point.place()),
            R"(Round up, as in global = "(size + 63) / 64 * 64".)");
    }
}

std::vector<std::size_t> read_argument_names(const Field& list, const std::vector<Argument>& arguments) {
    std::vector<std::string> names(arguments.size());
    std::ranges::transform(arguments, names.begin(), &Argument::name);
    std::vector<std::size_t> indices;
    for (const Field& item : list.items(most_arguments)) {
        if (const auto count = std::ranges::count(names, item.text()); count != 1) {
            throw item.place().mistake(fmt::format("{} [[argument]] is named \"{}\"",
                                                   count == 0 ? "no" : "more than one", item.text()),
                                       count == 0 ? did_you_mean(item.text(), names) : "");
        }
        indices.push_back(static_cast<std::size_t>(std::ranges::find(names, item.text()) - names.begin()));
    }
    return indices;
}

// What the table leaves out is as in `launch`.
DescribedLaunch read_launch(const Field& table, const Description& description, DescribedLaunch launch) {
    launch.kernel = description.point.fill(table.at("kernel"));
    launch.place = table.at("kernel").place();
    read_work_sizes(table, description.point, launch);
    if (const std::optional<Field> names = table.find("arguments")) {
        launch.arguments = read_argument_names(*names, description.arguments);
        launch.arguments_named = true;
    }
    return launch;
}

void read_launches(const Field& top, Description& description) {
    DescribedLaunch defaults{.arguments = std::vector<std::size_t>(description.arguments.size())};
    std::iota(defaults.arguments.begin(), defaults.arguments.end(), 0);
    const std::optional<Field> tables = top.find("launch");
    for (const Field& table : tables ? tables->items(most_launches) : std::vector{top}) {
        if (tables) {
            table.allow_only(launch_keys_and({}), "a launch");
        }
        DescribedLaunch& launch =
            description.launches.emplace_back(read_launch(table, description, defaults));
        const auto nth = std::ranges::count(description.launches, launch.kernel, &DescribedLaunch::kernel);
        launch.name = nth == 1 ? launch.kernel : fmt::format("{}.{}", launch.kernel, nth);
    }
}

std::int64_t read_amount(const Field& top, const std::string& key, const Point& point) {
    const std::optional<Field> field = top.find(key);
    const Number amount = field ? read_number(*field, *find_element_type("double"), point) : 0;
    if (field && !(amount >= 1 && amount < 0x1p62)) {
        throw field->place().mistake(fmt::format("`{}` is {} {}", key, amount, point.place()),
                                     "Give what one launch does, which is at least 1.");
    }
    return std::llround(amount);
}

}  // namespace

TomlFile parse_workload(const std::string& text, const std::string& file) {
    TomlFile parsed(text, file, "docs/reference/workload-files.md");
    const std::vector<std::string> keys{"source", "options", "sizes",    "axes",
                                        "bytes",  "flops",   "argument", "launch"};
    const bool sequence = parsed.top().find("launch").has_value();
    parsed.top().allow_only(sequence ? keys : launch_keys_and(keys),
                            sequence ? "a workload with [[launch]]" : "a workload");
    return parsed;
}

Description describe(const Field& top, const Point& point, bool cuda) {
    Description description{.point = point,
                            .cuda = cuda,
                            .options = top.find("options") ? point.fill(top.at("options")) : "",
                            .bytes = read_amount(top, "bytes", point),
                            .flops = read_amount(top, "flops", point),
                            .source_place = top.at("source").place()};
    const std::vector<Field> tables =
        top.find("argument") ? top.at("argument").items(most_arguments) : std::vector<Field>{};
    for (const Field& table : tables) {
        description.arguments.push_back(read_argument(table, point, cuda));
    }
    read_launches(top, description);
    for (std::size_t index = 0; index < tables.size(); ++index) {
        const std::optional<Content>& expect = description.arguments[index].expect;
        if (!expect || expect->kind != Content::Kind::kernel) {
            continue;
        }
        const Field table = tables[index].at("expect");
        table.allow_only(launch_keys_and({}), "`expect`");
        if (point.is_swept() && !table.find("global") && !table.find("grid")) {
            throw table.place().mistake(
                "in a file with [axes], a reference kernel needs its own `global` or `grid`",
                "Write expect = { kernel = \"reference\", global = \"size\" }, for example. Otherwise a "
                "point that skips work could match a reference that skips the same.");
        }
        const DescribedLaunch& reference = description.references[index] =
            read_launch(table, description, description.launches.front());
        // In a sweep over kernels, the plain one is both a point and the reference.
        if (description.launches.size() == 1 && reference.kernel == description.launches.front().kernel &&
            (top.find("kernel") ? top : top.at("launch").items(1).front()).at("kernel").text() ==
                table.at("kernel").text()) {
            throw reference.place.mistake("a kernel cannot be its own reference");
        }
    }
    return description;
}

}  // namespace tickproof::user
