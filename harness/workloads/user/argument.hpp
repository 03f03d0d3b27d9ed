#pragma once

// One [[argument]] of a workload file, with its formulas worked out for one point.

#include <optional>
#include <string>

#include "device/backend.hpp"
#include "workloads/user/elements.hpp"
#include "workloads/user/point.hpp"

namespace tickproof::user {

// What a buffer holds at first, or should hold in the end.
struct Content {
    enum class Kind { constant, random, ramp, file, kernel };
    Kind kind = Kind::constant;
    Number number = 0;  // the constant, or the bound of random values
    std::string file;
    std::size_t header_bytes = 0;  // of the file
};

struct Argument {
    using Kind = ParameterKind;
    Kind kind = Kind::scalar;
    const ElementType* type = nullptr;  // of each lane; null for a struct or a sampler
    std::size_t lanes = 1;
    std::string name;        // optional
    std::string value;       // the bytes of a scalar, a vector or a struct
    std::size_t length = 1;  // counts lanes
    ImageShape image;
    Sampler sampler;
    std::optional<Content> init;  // a buffer without it is an output, and starts poisoned
    std::optional<Content> expect;
    bool restore = true;
    double tolerance = 0;
    double absolute_tolerance = 0;
    FileLine place;

    bool holds_data() const { return kind == Kind::buffer || kind == Kind::image; }
    std::size_t bytes() const { return length * type->bytes; }
};

// CUDA lays vectors out otherwise than OpenCL. Throws an Error that names the line.
Argument read_argument(const Field& table, const Point& point, bool cuda);

}  // namespace tickproof::user
