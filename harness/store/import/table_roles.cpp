#include "store/import/table_roles.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "system/file_line.hpp"

namespace tickproof {
namespace {

std::optional<Role> role_by_title(const std::string& stem) {
    static const std::map<std::string, Role> synonyms{{"submitted", Role::submit},
                                                      {"benchmark", Role::name},
                                                      {"kernel", Role::name},
                                                      {"time_unit", Role::unit},
                                                      {"units", Role::unit}};
    const auto synonym = synonyms.find(stem);
    return synonym == synonyms.end() ? named<Role>(stem) : synonym->second;
}

bool is_row_number(const TableColumn& column) {
    const ColumnTitle title = split_title(column.title);
    return column.counts_rows && !title.unit_ns && title.stem != "time";
}

// A timestamp says when, not how long.
bool is_no_timing(const TableColumn& column) {
    const std::string stem = split_title(column.title).stem;
    return stem.find("stamp") != std::string::npos || stem == "ts" || stem == "epoch" ||
           is_flag_title(column.title);
}

class Casting {
public:
    Casting(const TableLayout& layout, const std::string& path)
        : columns_(layout.columns),
          where_{path, layout.header_line > 0 ? layout.header_line : layout.first_data_line} {}

    void by_request(const std::string& role_text, const std::string& name) {
        const ColumnTitle request = split_title(role_text);
        const std::optional<Role> role = named<Role>(request.stem);
        if (!role) {
            throw Error("use --column " + role_text, "there is no such role",
                        fmt::format("The roles are {}.", fmt::join(spellings(Role{}), ", ")));
        }
        const std::string wanted = lower_case(without_blanks(name));
        const auto found = matching([&](std::size_t index) {
            return lower_case(columns_[index].title) == wanted || std::to_string(index + 1) == wanted;
        });
        if (found.size() != 1) {
            throw where_.mistake(
                fmt::format("{} column is called \"{}\"", found.empty() ? "no" : "more than one", name),
                fmt::format("Give a title or a number. The columns are {}.",
                            list(matching([](std::size_t) { return true; }))));
        }
        assign(*role, found.front());
        cast_[*role].unit_ns = request.unit_ns ? request.unit_ns : cast_[*role].unit_ns;
    }

    void by_title(Role role) {
        const auto found = matching([&](std::size_t index) {
            return !taken(index) && role_by_title(split_title(columns_[index].title).stem) == role;
        });
        if (has(role) || found.empty()) {
            return;
        }
        if (found.size() > 1) {
            throw ambiguity(role, found);
        }
        assign(role, found.front());
    }

    // The only column of numbers that does not just count the rows, or the only one with a unit of time.
    void choose_time() {
        auto found = matching([&](std::size_t index) {
            return columns_[index].numeric && !taken(index) && !is_no_timing(columns_[index]);
        });
        const auto lacks_unit = [&](std::size_t index) {
            return !split_title(columns_[index].title).unit_ns;
        };
        if (!std::ranges::all_of(found, lacks_unit)) {
            std::erase_if(found, lacks_unit);
        }
        std::erase_if(found, [&](std::size_t index) {
            return is_row_number(columns_[index]) && (columns_.size() > 1 || !columns_[index].title.empty());
        });
        if (found.empty() || has(Role::start) || has(Role::end) || has(Role::queued)) {
            throw where_.mistake(
                "it has neither a column of timings nor both a start and an end",
                fmt::format(
                    "Name them with --column time=NAME, or start=NAME and end=NAME. The columns are {}.",
                    list(matching([](std::size_t) { return true; }))));
        }
        if (found.size() > 1) {
            throw ambiguity(Role::time, found);
        }
        assign(Role::time, found.front());
    }

    bool has(Role role) const { return cast_.contains(role); }
    const Cast& cast() const { return cast_; }

private:
    template <typename Test>
    std::vector<std::size_t> matching(Test test) const {
        std::vector<std::size_t> found;
        for (std::size_t index = 0; index < columns_.size(); ++index) {
            if (test(index)) {
                found.push_back(index);
            }
        }
        return found;
    }

    bool taken(std::size_t index) const {
        return std::ranges::any_of(cast_, [&](const auto& entry) { return entry.second.index == index; });
    }

    void assign(Role role, std::size_t index) {
        const std::string& title = columns_[index].title;
        cast_[role] = {index, title, split_title(title).unit_ns};
    }

    std::string list(const std::vector<std::size_t>& indices) const {
        constexpr std::size_t most_listed = 20;
        std::vector<std::string> names;
        for (std::size_t at = 0; at < std::min(indices.size(), most_listed); ++at) {
            const std::string& title = columns_[indices[at]].title;
            names.push_back(title.empty() ? std::to_string(indices[at] + 1)
                                          : fmt::format("\"{:.60}\"", title));
        }
        return fmt::format("{}{}", fmt::join(names, ", "), indices.size() > most_listed ? " and more" : "");
    }

    Error ambiguity(Role role, const std::vector<std::size_t>& indices) const {
        return where_.mistake(
            fmt::format("several columns could hold the {}: {}", name_of(role), list(indices)),
            fmt::format("Choose one with --column {}=NAME. For stamps, name start and end.", name_of(role)));
    }

    const std::vector<TableColumn>& columns_;
    FileLine where_;
    Cast cast_;
};

}  // namespace

Cast cast_columns(const TableLayout& layout, const ColumnRoles& named_columns, const std::string& path) {
    Casting casting(layout, path);
    for (const auto& [role, name] : named_columns) {
        casting.by_request(role, name);
    }
    for (const Role role : {Role::name, Role::unit, Role::status}) {
        casting.by_title(role);
    }
    if (casting.has(Role::time)) {
        return casting.cast();
    }
    for (const Role role :
         {Role::queued, Role::submit, Role::start, Role::end, Role::complete, Role::floor}) {
        casting.by_title(role);
    }
    if (!casting.has(Role::start) || !casting.has(Role::end)) {
        casting.choose_time();
    }
    return casting.cast();
}

}  // namespace tickproof
