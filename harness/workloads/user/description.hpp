#pragma once

// What a workload file says, with its formulas worked out for one size.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "device/backend.hpp"
#include "model/workloads.hpp"
#include "system/files.hpp"
#include "workloads/user/elements.hpp"

namespace tickproof::user {

// What a buffer holds at first, or should hold in the end.
struct Content {
    enum class Kind { constant, random, ramp, file, kernel };
    Kind kind = Kind::constant;
    Number number = 0;  // the constant, or the bound of random values
    std::string name;   // of the file or the reference kernel
    FileLine place;
};

struct Argument {
    using Kind = ParameterKind;
    Kind kind = Kind::scalar;
    const ElementType* type = nullptr;
    std::string name;  // optional
    Number value = 0;  // of a scalar
    std::size_t length = 1;
    std::optional<Content> init;  // a buffer without it is an output, and starts poisoned
    std::optional<Content> expect;
    double tolerance = 0;
    double absolute_tolerance = 0;
    FileLine place;

    std::size_t bytes() const { return length * type->bytes; }
};

struct DescribedSize {
    std::vector<std::size_t> items;  // by dimension; empty leaves it to the driver
    FileLine place;
};

struct Description {
    std::int64_t size = 0;
    std::string kernel;
    std::string options;
    DescribedSize global;
    DescribedSize local;
    std::vector<Argument> arguments;
    FileLine kernel_place;
    FileLine source_place;
};

// Reads the file and checks all that needs no device. The job holds the file and the kernel's source as
// texts, so that a run records what it measured, and the sizes as the list `sizes`. Throws Error.
Job read_workload_file(const std::filesystem::path& path);

// What such a job asks for at one size.
Description describe(const workload::UserKernel& user, std::int64_t size);

}  // namespace tickproof::user
