#pragma once

// What a workload file says, with its formulas worked out for one point.

#include <map>
#include <string>
#include <vector>

#include "model/workloads.hpp"
#include "workloads/user/argument.hpp"

namespace tickproof::user {

struct DescribedSize {
    std::vector<std::size_t> items;  // by dimension; empty leaves it to the driver
    FileLine place;
};

struct DescribedLaunch {
    std::string name;  // unique among the file's launches
    std::string kernel;
    DescribedSize global;
    DescribedSize local;
    std::vector<std::size_t> arguments;  // of the description's, in the kernel's order
    bool arguments_named = false;        // the file lists them, so the kernel may call them otherwise
    FileLine place;
};

struct Description {
    Point point;
    bool cuda = false;
    std::string options;
    std::vector<Argument> arguments;
    std::vector<DescribedLaunch> launches;
    std::map<std::size_t, DescribedLaunch> references;  // by the argument that each gives the answer for
    std::int64_t bytes = 0;                             // 0 when not declared
    std::int64_t flops = 0;
    FileLine source_place;
};

// Checks only the keys at the top. Throws Error.
TomlFile parse_workload(const std::string& text, const std::string& file);

// Throws an Error that names the line.
Description describe(const Field& top, const Point& point, bool cuda);

}  // namespace tickproof::user
