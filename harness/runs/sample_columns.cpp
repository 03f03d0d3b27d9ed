#include "runs/sample_columns.hpp"

#include <algorithm>
#include <charconv>
#include <functional>
#include <map>

namespace tickproof::json {
namespace {

using Cell = std::optional<std::uint64_t>;

struct Column {
    std::string name;
    std::function<Cell(const Sample&)> get;
    std::function<void(Sample&, std::uint64_t)> set;
    bool required = false;
};

template <typename T>
Column plain_column(std::string name, T Sample::*member) {
    return {std::move(name),
            [member](const Sample& sample) { return static_cast<std::uint64_t>(sample.*member); },
            [member](Sample& sample, std::uint64_t value) { sample.*member = static_cast<T>(value); }, true};
}

// A column that is null wherever the sample lacks the part that holds it.
template <typename Part, typename Access>
Column part_column(std::string name, std::optional<Part> Sample::*member, Access access) {
    return {std::move(name),
            [=](const Sample& sample) { return sample.*member ? Cell(access(*(sample.*member))) : Cell(); },
            [=](Sample& sample, std::uint64_t value) {
                auto& target = access(sample.*member ? *(sample.*member) : (sample.*member).emplace());
                target = static_cast<std::remove_reference_t<decltype(target)>>(value);
            }};
}

const std::vector<Column>& sample_columns() {
    static const std::vector<Column> columns = [] {
        std::vector<Column> list{
            plain_column("arm", &Sample::variant),
            plain_column("batch", &Sample::batch),
            plain_column("queue", &Sample::queue),
            plain_column("host_begin_ns", &Sample::host_begin_ns),
            plain_column("host_enqueued_ns", &Sample::host_enqueued_ns),
            plain_column("host_end_ns", &Sample::host_end_ns),
            part_column(
                "status", &Sample::stamps, [](auto& stamps) -> auto& { return stamps.status; }),
            part_column(
                "own_begin", &Sample::own_clock, [](auto& clock) -> auto& { return clock.begin; }),
            part_column(
                "own_end", &Sample::own_clock, [](auto& clock) -> auto& { return clock.end; })};
        for (const Stamp stamp : all_stamps) {
            list.push_back(part_column(
                std::string(name_of(stamp)),
                &Sample::stamps, [stamp](auto& stamps) -> auto& { return stamps[stamp]; }));
        }
        return list;
    }();
    return columns;
}

using Differences = std::vector<std::optional<std::int64_t>>;
using StoredColumns = std::map<std::string, Differences>;

std::vector<Sample> samples_from(StoredColumns stored) {
    std::vector<Sample> samples(stored["arm"].size());
    for (const Column& column : sample_columns()) {
        const auto entries = stored.find(column.name);
        if (entries == stored.end() && !column.required) {
            continue;
        }
        expect(entries != stored.end() && entries->second.size() == samples.size(), "columns of one length");
        std::uint64_t value = 0;
        auto sample = samples.begin();
        for (const std::optional<std::int64_t>& entry : entries->second) {
            expect(entry || !column.required, "a number in range");
            if (entry) {
                value += static_cast<std::uint64_t>(*entry);
                column.set(*sample, value);
            }
            ++sample;
        }
    }
    return samples;
}

// Each of these moves `text` past what it reads, and gives false where the text is not as we write it.
bool pass_over(std::string_view& text, std::string_view expected) {
    const bool found = text.starts_with(expected);
    text.remove_prefix(found ? expected.size() : 0);
    return found;
}

bool scan_differences(std::string_view& text, Differences& entries) {
    do {
        std::optional<std::int64_t>& entry = entries.emplace_back();
        if (!pass_over(text, "null")) {
            const auto [end, error] =
                std::from_chars(text.data(), text.data() + text.size(), entry.emplace());
            if (error != std::errc()) {
                return false;
            }
            text.remove_prefix(static_cast<std::size_t>(end - text.data()));
        }
    } while (pass_over(text, ","));
    return pass_over(text, "]");
}

bool scan_columns(std::string_view& text, StoredColumns& stored) {
    do {
        const auto column = std::ranges::find_if(sample_columns(), [&](const Column& known) {
            return pass_over(text, '"' + known.name + "\":[");
        });
        if (column == sample_columns().end() || !scan_differences(text, stored[column->name])) {
            return false;
        }
    } while (pass_over(text, ","));
    return pass_over(text, "},");
}

}  // namespace

Json::Value Codec<std::vector<Sample>>::encode(const std::vector<Sample>& samples) {
    Json::Value columns(Json::objectValue);
    for (const Column& column : sample_columns()) {
        Json::Value entries(Json::arrayValue);
        Cell previous;
        for (const Sample& sample : samples) {
            const Cell cell = column.get(sample);
            entries.append(cell ? Json::Value(elapsed(previous.value_or(0), *cell)) : Json::Value());
            previous = cell ? cell : previous;
        }
        if (previous) {
            columns[column.name] = std::move(entries);
        }
    }
    return columns;
}

std::vector<Sample> Codec<std::vector<Sample>>::decode(const Json::Value& columns) {
    expect(columns.isObject(), "an object");
    StoredColumns stored;
    for (const Column& column : sample_columns()) {
        if (const Json::Value& entries = columns[column.name]; !entries.isNull()) {
            stored[column.name] = json::decode<Differences>(entries);
        }
    }
    return samples_from(std::move(stored));
}

std::optional<std::vector<Sample>> lift_samples(std::string& line) {
    // In a text the quotes would be escaped, and no other key of this name holds an object.
    constexpr std::string_view opening = R"(,"samples":{)";
    const std::size_t begin = line.find(opening);
    if (begin == std::string::npos) {
        return std::nullopt;
    }
    std::string_view rest = std::string_view(line).substr(begin + opening.size());
    StoredColumns stored;
    if (!scan_columns(rest, stored)) {
        return std::nullopt;
    }
    std::fill(line.begin() + static_cast<std::ptrdiff_t>(begin) + 1, line.end() - std::ssize(rest), ' ');
    return samples_from(std::move(stored));
}

}  // namespace tickproof::json
