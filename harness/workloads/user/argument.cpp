#include "workloads/user/argument.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/units.hpp"
#include "system/nearest_names.hpp"
#include "workloads/pattern.hpp"
#include "workloads/user/formula.hpp"
#include "workloads/user/npy.hpp"

namespace tickproof::user {
namespace {

// The host holds a copy of each input, and two of the buffer that it is checking.
constexpr std::int64_t buffer_limit_bytes = 4 * gibibyte;
// What CUDA allows all of a kernel's arguments.
constexpr std::size_t value_limit_bytes = 4 * kibibyte;

bool read_flag(const Field& table, const std::string& key, bool otherwise) {
    const std::optional<Field> field = table.find(key);
    if (field && !field->node->is_boolean()) {
        throw field->place().mistake(fmt::format("`{}` is neither true nor false", key));
    }
    return field ? field->node->as_boolean()->get() : otherwise;
}

std::string read_choice(const Field& table, const std::string& key, const std::vector<std::string>& words) {
    const std::optional<Field> field = table.find(key);
    if (field && std::ranges::count(words, field->text()) == 0) {
        throw field->place().mistake(fmt::format("`{}` cannot be \"{}\"", key, field->text()),
                                     fmt::format("Choose from {}.", fmt::join(words, ", ")));
    }
    return field ? field->text() : words.front();
}

// Bytes as the device's compiler lays them out.
struct Packed {
    std::string bytes;
    std::size_t alignment = 1;
};

class ArgumentReader {
public:
    ArgumentReader(const Point& point, bool cuda) : point_(point), cuda_(cuda) {}

    Argument read(const Field& table) const {
        table.allow_only({"name", "type", "value", "fields", "length", "local_length", "image", "normalized",
                          "sampler", "init", "restore", "expect", "tolerance", "absolute_tolerance"},
                         "an argument");
        Argument argument{.name = table.find("name") ? table.at("name").text() : "", .place = table.place()};
        if (cuda_ && (table.find("image") || table.find("sampler"))) {
            throw table.place().mistake("images and samplers are OpenCL's", "Under CUDA, pass a buffer.");
        }
        if (const std::optional<Field> sampler = table.find("sampler")) {
            table.allow_only({"name", "sampler"}, "a sampler");
            argument.kind = Argument::Kind::sampler;
            argument.sampler = read_sampler(*sampler);
            return argument;
        }
        if (!table.find("fields")) {
            std::tie(argument.type, argument.lanes) = read_type(table.at("type"));
        }
        if (table.find("value") || table.find("fields")) {
            argument.value = pack(table, false).bytes;
        } else if (const std::optional<Field> length = table.find("local_length")) {
            table.allow_only({"name", "type", "local_length"}, "local memory");
            argument.kind = Argument::Kind::local;
            argument.length = read_length(*length, argument);
        } else {
            read_data(table, argument);
        }
        return argument;
    }

private:
    std::pair<const ElementType*, std::size_t> read_type(const Field& field) const {
        const std::string name = point_.fill(field);
        if (const auto found = find_vector_type(name); found.first != nullptr) {
            return found;
        }
        std::vector<std::string> known;
        for (const ElementType& type : element_types()) {
            known.emplace_back(type.name);
        }
        throw field.place().mistake(fmt::format("there is no type \"{}\"", name), did_you_mean(name, known));
    }

    // OpenCL pads a vector of three to four.
    std::size_t stored_lanes(std::size_t lanes) const { return lanes == 3 && !cuda_ ? 4 : lanes; }

    std::size_t read_length(const Field& field, const Argument& argument) const {
        const std::size_t lanes = stored_lanes(argument.lanes);
        return lanes *
               read_count(field, point_,
                          buffer_limit_bytes / static_cast<std::int64_t>(lanes * argument.type->bytes));
    }

    Packed pack(const Field& table, bool in_a_struct) const {
        if (const std::optional<Field> members = table.find("fields")) {
            table.allow_only({"name", "fields"}, "a struct");
            return pack_struct(*members);
        }
        table.allow_only({"name", "type", "value"}, "a scalar");
        const auto [type, lanes] = read_type(table.at("type"));
        const std::vector<Field> values = table.at("value").items(value_limit_bytes);
        const bool array = in_a_struct && lanes == 1;
        if (!array && values.size() != 1 && values.size() != lanes) {
            throw table.at("value").place().mistake(
                fmt::format("`value` has {} items, and the type holds {}", values.size(), lanes));
        }
        const std::size_t count = array ? values.size() : lanes;
        const std::size_t vector_bytes = stored_lanes(lanes) * type->bytes;
        constexpr std::size_t widest_of_cuda = 16;
        Packed packed{std::string(array ? count * type->bytes : vector_bytes, '\0'),
                      !cuda_       ? vector_bytes
                      : lanes == 3 ? type->bytes
                                   : std::min(vector_bytes, widest_of_cuda)};
        for (std::size_t index = 0; index < count; ++index) {
            type->store(&packed.bytes[index * type->bytes],
                        read_number(values[index % values.size()], *type, point_));
        }
        return packed;
    }

    Packed pack_struct(const Field& members) const {
        Packed all;
        for (const Field& member : members.items(value_limit_bytes)) {
            const Packed packed = pack(member, true);
            all.bytes.resize(round_up(all.bytes.size(), packed.alignment));
            all.bytes += packed.bytes;
            all.alignment = std::max(all.alignment, packed.alignment);
            if (all.bytes.size() > value_limit_bytes) {
                throw member.place().mistake("the struct takes over 4 KiB", "Pass it in a buffer.");
            }
        }
        all.bytes.resize(round_up(all.bytes.size(), all.alignment));
        return all;
    }

    static Sampler read_sampler(const Field& table) {
        table.allow_only({"address", "filter", "normalized"}, "a sampler");
        const std::string address =
            read_choice(table, "address", {"clamp_to_edge", "clamp", "repeat", "mirrored_repeat", "none"});
        return {named<Sampler::Address>(address).value(),
                read_choice(table, "filter", {"nearest", "linear"}) == "linear",
                read_flag(table, "normalized", false)};
    }

    void read_image(const Field& table, Argument& argument) const {
        const ElementType& type = *argument.type;
        using Channel = ImageShape::Channel;
        argument.kind = Argument::Kind::image;
        argument.image = {.channels = argument.lanes,
                          .channel_bytes = type.bytes,
                          .channel = !type.whole       ? Channel::real
                                     : type.lowest < 0 ? Channel::signed_integer
                                                       : Channel::unsigned_integer,
                          .normalized = read_flag(table, "normalized", false)};
        argument.length = argument.lanes;
        for (const Field& side : table.at("image").items(3)) {
            argument.image.sides.push_back(
                read_count(side, point_, buffer_limit_bytes / static_cast<std::int64_t>(argument.bytes())));
            argument.length *= argument.image.sides.back();
        }
        if (argument.image.sides.size() < 2 || table.find("length")) {
            throw table.place().mistake("an image has two or three sides, and no `length`");
        }
        if (argument.lanes == 3 || argument.lanes > 4 || type.bytes > (argument.image.normalized ? 2 : 4) ||
            (argument.image.normalized && !type.whole)) {
            throw table.place().mistake("no image has pixels of this type",
                                        "A pixel has 1, 2 or 4 channels of up to 32 bits. Only integers of 8 "
                                        "or 16 can be `normalized`.");
        }
    }

    // Without a `length`, a data file gives it.
    void read_data(const Field& table, Argument& argument) const {
        argument.kind = Argument::Kind::buffer;
        argument.length = 0;
        if (table.find("image")) {
            read_image(table, argument);
        } else if (const std::optional<Field> normalized = table.find("normalized")) {
            throw normalized->place().mistake("only an `image` can be `normalized`");
        } else if (const std::optional<Field> length = table.find("length")) {
            argument.length = read_length(*length, argument);
        }
        if (const std::optional<Field> init = table.find("init")) {
            argument.init = read_init(*init, argument);
        }
        if (const std::optional<Field> expect = table.find("expect")) {
            argument.expect = read_expect(*expect, argument);
        }
        if (argument.length == 0) {
            throw table.place().mistake("the argument has no `value`, `length` or `local_length`",
                                        "They make it a scalar, a buffer or local memory.");
        }
        argument.restore = read_flag(table, "restore", true);
        argument.tolerance = read_tolerance(table, "tolerance");
        argument.absolute_tolerance = read_tolerance(table, "absolute_tolerance");
    }

    static void require_elements(const Field& field, const std::string& name, const NpyHeader& header,
                                 const ElementType& type) {
        const std::string dtype = fmt::format("{}{}{}", type.bytes == 1 ? '|' : '<',
                                              !type.whole       ? 'f'
                                              : type.lowest < 0 ? 'i'
                                                                : 'u',
                                              type.bytes);
        if (header.dtype != dtype && !(header.dtype == "|b1" && type.bytes == 1)) {
            throw field.place().mistake(
                fmt::format("{} has the dtype {}, and a {} is {}", name, header.dtype, type.name, dtype),
                fmt::format("Save array.astype('{}'), or change `type`.", dtype));
        }
        if (header.column_major) {
            throw field.place().mistake(name + " is in Fortran's order",
                                        "Save numpy.ascontiguousarray(array), or array.T.");
        }
    }

    Content read_data_file(const Field& field, Argument& argument) const {
        const std::string name = std::filesystem::path(field.file).parent_path() / point_.fill(field);
        std::error_code failure;
        const std::uintmax_t file_bytes = std::filesystem::file_size(name, failure);
        if (failure) {
            throw field.place().mistake(fmt::format("{}: {}", name, failure.message()),
                                        "Paths start from the workload file's folder.");
        }
        Content content{.kind = Content::Kind::file, .file = name};
        if (boost::iends_with(name, ".npy")) {
            const NpyHeader header = read_npy_header(name);
            require_elements(field, name, header, *argument.type);
            content.header_bytes = header.bytes;
            if ((file_bytes - header.bytes) / argument.type->bytes != header.elements) {
                throw field.place().mistake(name + " is not as long as its header says", "Save it again.");
            }
        }
        const std::uintmax_t bytes = file_bytes - content.header_bytes;
        if (bytes > buffer_limit_bytes) {
            throw field.place().mistake(name + " holds over 4 GiB");
        }
        argument.length = argument.length > 0 ? argument.length : bytes / argument.type->bytes;
        if (bytes != argument.bytes()) {
            throw field.place().mistake(
                fmt::format("{} holds {} bytes, and {} the buffer holds {}", name, bytes,
                            point_.axes.empty() ? "here" : point_.place(), argument.bytes()),
                "Give a .npy file, or raw elements with no header. {size} in the name picks a file for each "
                "size.");
        }
        return content;
    }

    Content read_init(const Field& field, Argument& argument) const {
        const ElementType& type = *argument.type;
        if (field.node->is_table()) {
            field.allow_only({"file", "random_below"}, "`init`");
            const std::optional<Field> bound = field.find("random_below");
            if (!bound) {
                return read_data_file(field.at("file"), argument);
            }
            const Number below = read_number(
                *bound, *find_element_type(type.whole && bound->node->is_string() ? "long" : "double"),
                point_);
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
        try {
            return {.number = read_number(field, type, point_)};
        } catch (const Error&) {
            if (word.empty() || word.find_first_of("+-*/()0123456789") != std::string::npos ||
                point_.value_of(word)) {
                throw;
            }
            throw field.place().mistake(fmt::format("`init` cannot be \"{}\"", word),
                                        R"(Give "random", "ramp", a number or { file = "NAME" }.)");
        }
    }

    // A reference kernel's launch is read with the others.
    Content read_expect(const Field& field, Argument& argument) const {
        if (!field.node->is_table()) {
            return {.number = read_number(field, *argument.type, point_)};
        }
        if (field.find("kernel") && !field.find("file")) {
            return {.kind = Content::Kind::kernel};
        }
        field.allow_only({"file", "kernel"}, "`expect`");
        if (field.node->as_table()->size() != 1) {
            throw field.place().mistake("`expect` takes either a `file` or a `kernel`");
        }
        return read_data_file(field.at("file"), argument);
    }

    double read_tolerance(const Field& table, const std::string& key) const {
        const std::optional<Field> field = table.find(key);
        if (!field) {
            return 0;
        }
        const auto tolerance = static_cast<double>(read_number(*field, *find_element_type("double"), point_));
        if (!std::isfinite(tolerance) || tolerance < 0 || !table.find("expect")) {
            throw field->place().mistake(
                fmt::format("`{}` must be finite, not negative, and beside an `expect`", key));
        }
        return tolerance;
    }

    const Point& point_;
    bool cuda_;
};

}  // namespace

Argument read_argument(const Field& table, const Point& point, bool cuda) {
    return ArgumentReader(point, cuda).read(table);
}

}  // namespace tickproof::user
