#include "workloads/user/description.hpp"

#include <boost/locale/encoding_utf.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "model/units.hpp"
#include "system/files.hpp"
#include "system/nearest_names.hpp"
#include "workloads/user/formula.hpp"

namespace tickproof::user {
namespace {

// Each case repeats both texts in the manifest. The first limit also bounds how deep dotted keys can nest.
constexpr std::int64_t description_limit_bytes = 16 * kibibyte;
constexpr std::int64_t source_limit_bytes = 256 * kibibyte;
constexpr std::size_t most_sizes = 16;
constexpr std::size_t most_arguments = 64;
// The host holds a copy of each input, and two of the buffer that it is checking.
constexpr std::int64_t buffer_limit_bytes = 4 * gibibyte;
constexpr std::int64_t most_work_items = std::int64_t{1} << 40;

TomlFile parse_workload(const workload::UserKernel& user) {
    return {user.description, user.file, "docs/your-kernel.md"};
}

std::filesystem::path beside_workload(const Field& field, const std::string& name) {
    return std::filesystem::path(field.file).parent_path() / name;
}

const ElementType& read_type(const Field& field) {
    if (const ElementType* type = find_element_type(field.text())) {
        return *type;
    }
    std::vector<std::string> known;
    for (const ElementType& type : element_types()) {
        known.emplace_back(type.name);
    }
    throw field.place().mistake(fmt::format("there is no type \"{}\"", field.text()),
                                did_you_mean(field.text(), known));
}

Content read_data_file(const Field& field, const Argument& argument, std::int64_t size) {
    constexpr std::string_view placeholder = "{size}";
    std::string name = field.text();
    for (std::size_t at = name.find(placeholder); at != std::string::npos; at = name.find(placeholder)) {
        name.replace(at, placeholder.size(), std::to_string(size));
    }
    name = beside_workload(field, name);
    std::error_code failure;
    const std::uintmax_t bytes = std::filesystem::file_size(name, failure);
    if (failure) {
        throw field.place().mistake(fmt::format("{}: {}", name, failure.message()),
                                    "Paths start from the workload file's folder.");
    }
    if (bytes != argument.bytes()) {
        throw field.place().mistake(
            fmt::format("{} holds {} bytes, and at size {} the buffer holds {}", name, bytes, size,
                        argument.bytes()),
            "Give raw elements with no header. {size} in the name picks a file for each size.");
    }
    return {.kind = Content::Kind::file, .name = name, .place = field.place()};
}

Content read_init(const Field& field, const Argument& argument, std::int64_t size) {
    const ElementType& type = *argument.type;
    if (field.node->is_table()) {
        field.allow_only({"file", "random_below"}, "`init`");
        const std::optional<Field> bound = field.find("random_below");
        if (!bound) {
            return read_data_file(field.at("file"), argument, size);
        }
        const Number below = read_number(*bound, *find_element_type("double"), size);
        if (field.find("file") || !(below > 0 && below <= type.highest + 1)) {
            throw field.place().mistake("`random_below` must stand alone, be above 0 and suit the type");
        }
        return {.kind = Content::Kind::random, .number = below};
    }
    const std::string word = field.node->value_or(std::string());
    if (word == "random") {
        constexpr Number fits_any_integer = 100;
        return {.kind = Content::Kind::random, .number = type.whole ? fits_any_integer : 1};
    }
    if (word == "ramp") {
        return {.kind = Content::Kind::ramp};
    }
    if (!word.empty() && word.find("size") == std::string::npos) {
        throw field.place().mistake(fmt::format("`init` cannot be \"{}\"", word),
                                    R"(Give "random", "ramp", a number or { file = "NAME" }.)");
    }
    return {.number = read_number(field, type, size)};
}

Content read_expect(const Field& field, const Argument& argument, std::int64_t size) {
    if (!field.node->is_table()) {
        return {.number = read_number(field, *argument.type, size)};
    }
    field.allow_only({"file", "kernel"}, "`expect`");
    if (field.node->as_table()->size() != 1) {
        throw field.place().mistake("`expect` takes either a `file` or a `kernel`");
    }
    if (const std::optional<Field> kernel = field.find("kernel")) {
        return {.kind = Content::Kind::kernel, .name = kernel->text(), .place = kernel->place()};
    }
    return read_data_file(field.at("file"), argument, size);
}

double read_tolerance(const Field& table, const std::string& key, std::int64_t size) {
    const std::optional<Field> field = table.find(key);
    if (!field) {
        return 0;
    }
    const auto tolerance = static_cast<double>(read_number(*field, *find_element_type("double"), size));
    if (!std::isfinite(tolerance) || tolerance < 0 || !table.find("expect")) {
        throw field->place().mistake(
            fmt::format("`{}` must be finite, not negative, and beside an `expect`", key));
    }
    return tolerance;
}

Argument read_argument(const Field& table, std::int64_t size) {
    table.allow_only({"name", "type", "value", "length", "local_length", "init", "expect", "tolerance",
                      "absolute_tolerance"},
                     "an argument");
    Argument argument{.type = &read_type(table.at("type")), .place = table.place()};
    const std::int64_t longest = buffer_limit_bytes / static_cast<std::int64_t>(argument.type->bytes);
    if (const std::optional<Field> name = table.find("name")) {
        argument.name = name->text();
    }
    if (const std::optional<Field> value = table.find("value")) {
        table.allow_only({"name", "type", "value"}, "a scalar");
        argument.value = read_number(*value, *argument.type, size);
        return argument;
    }
    if (const std::optional<Field> length = table.find("local_length")) {
        table.allow_only({"name", "type", "local_length"}, "local memory");
        argument.kind = Argument::Kind::local;
        argument.length = read_count(*length, size, longest);
        return argument;
    }
    if (!table.find("length")) {
        throw table.place().mistake("the argument has no `value`, `length` or `local_length`",
                                    "They make it a scalar, a buffer or local memory.");
    }
    argument.kind = Argument::Kind::buffer;
    argument.length = read_count(table.at("length"), size, longest);
    if (const std::optional<Field> init = table.find("init")) {
        argument.init = read_init(*init, argument, size);
    }
    if (const std::optional<Field> expect = table.find("expect")) {
        argument.expect = read_expect(*expect, argument, size);
    }
    argument.tolerance = read_tolerance(table, "tolerance", size);
    argument.absolute_tolerance = read_tolerance(table, "absolute_tolerance", size);
    return argument;
}

DescribedSize read_work_size(const Field& field, std::int64_t size) {
    DescribedSize work{.place = field.place()};
    for (const Field& item : field.items(3)) {
        work.items.push_back(read_count(item, size, most_work_items));
    }
    return work;
}

void require_whole_groups(const Description& description) {
    const auto& global = description.global.items;
    const auto& local = description.local.items;
    if (!std::ranges::equal(global, local,
                            [](std::size_t all, std::size_t each) { return all % each == 0; })) {
        throw description.local.place.mistake(
            fmt::format("at size {}, the local size {} does not divide the global size {}", description.size,
                        fmt::join(local, " x "), fmt::join(global, " x ")),
            R"(Give as many dimensions, and round up, as in global = "(size + 63) / 64 * 64".)");
    }
}

// The source reaches a worker as JSON, which would garble other bytes, and a driver stops at a zero.
bool is_utf8_text(const std::string& bytes) {
    return boost::locale::conv::utf_to_utf<char>(bytes) == bytes && bytes.find('\0') == std::string::npos;
}

std::vector<int> read_sizes(const Field& field) {
    std::vector<int> sizes;
    for (const Field& item : field.items(most_sizes)) {
        if (!item.node->is_number()) {
            throw item.place().mistake("a size is not a number");
        }
        const auto size = static_cast<int>(read_count(item, 0, std::numeric_limits<int>::max()));
        if (std::ranges::count(sizes, size) > 0) {
            throw item.place().mistake(fmt::format("the size {} is given twice", size));
        }
        sizes.push_back(size);
    }
    std::ranges::sort(sizes);
    return sizes;
}

}  // namespace

Description describe(const workload::UserKernel& user, std::int64_t size) {
    const TomlFile file = parse_workload(user);
    const Field top = file.top();
    Description description{.size = size,
                            .kernel = top.at("kernel").text(),
                            .global = read_work_size(top.at("global"), size),
                            .kernel_place = top.at("kernel").place(),
                            .source_place = top.at("source").place()};
    if (const std::optional<Field> options = top.find("options")) {
        description.options = options->text();
    }
    if (const std::optional<Field> local = top.find("local")) {
        description.local = read_work_size(*local, size);
        require_whole_groups(description);
    }
    if (const std::optional<Field> arguments = top.find("argument")) {
        for (const Field& argument : arguments->items(most_arguments)) {
            description.arguments.push_back(read_argument(argument, size));
        }
    }
    return description;
}

Job read_workload_file(const std::filesystem::path& path) {
    workload::UserKernel user{.file = path,
                              .full_path = std::filesystem::absolute(path),
                              .description = read_file(path, description_limit_bytes)};
    const TomlFile file = parse_workload(user);
    const Field top = file.top();
    top.allow_only({"source", "kernel", "options", "sizes", "global", "local", "argument"}, "a workload");
    user.kernel = top.at("kernel").text();
    user.sizes = read_sizes(top.at("sizes"));
    for (const int size : user.sizes) {
        describe(user, size);
    }
    const Field source = top.at("source");
    const std::filesystem::path source_path = beside_workload(source, source.text());
    user.source_file = source_path;
    try {
        user.source = read_file(source_path, source_limit_bytes);
    } catch (const Error& failure) {
        throw source.place().mistake(failure.what(), "Paths start from the workload file's folder.");
    }
    if (!is_utf8_text(user.source)) {
        throw source.place().mistake(source_path.string() + " is not UTF-8 text", "Save it as UTF-8.");
    }
    return {.workload = user};
}

}  // namespace tickproof::user
