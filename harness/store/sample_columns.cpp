#include "store/sample_columns.hpp"

#include <functional>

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
            plain_column("arm", &Sample::arm),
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
    std::vector<Sample> samples(columns["arm"].size());
    for (const Column& column : sample_columns()) {
        const Json::Value& entries = columns[column.name];
        if (entries.isNull() && !column.required) {
            continue;
        }
        expect(entries.isArray() && entries.size() == samples.size(), "columns of one length");
        std::uint64_t value = 0;
        auto sample = samples.begin();
        for (const Json::Value& entry : entries) {
            if (column.required || !entry.isNull()) {
                value += static_cast<std::uint64_t>(json::decode<std::int64_t>(entry));
                column.set(*sample, value);
            }
            ++sample;
        }
    }
    return samples;
}

}  // namespace tickproof::json
