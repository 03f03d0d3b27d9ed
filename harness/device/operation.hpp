// What a queue can be asked to do, in any API. Making an operation allocates nothing.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <variant>

namespace tickproof {

class Buffer;
class Kernel;

// A part of a buffer.
struct Region {
    std::size_t offset = 0;
    std::size_t bytes = 0;
};

// Work-items in up to three dimensions. A work-group size of none leaves it to the driver.
struct WorkSize {
    std::array<std::size_t, 3> items{};
    unsigned dimensions = 0;

    WorkSize() = default;
    WorkSize(std::size_t x) : items{x}, dimensions(1) {}
    WorkSize(std::size_t x, std::size_t y) : items{x, y}, dimensions(2) {}
    explicit WorkSize(std::span<const std::size_t> sides) : dimensions(static_cast<unsigned>(sides.size())) {
        std::ranges::copy(sides, items.begin());
    }
};

// How the enqueue call of a read or a write behaves.
enum class Transport {
    enqueued,
    blocking,
    mapped,  // it maps the buffer, copies and enqueues the unmapping
};

namespace op {

struct Launch {
    Kernel* kernel = nullptr;
    WorkSize global;
    WorkSize local;
};

struct Marker {};

struct Read {
    const Buffer* from = nullptr;
    Region region;
    void* to = nullptr;
    Transport transport = Transport::blocking;
};

struct Write {
    const Buffer* to = nullptr;
    Region region;
    const void* from = nullptr;
    Transport transport = Transport::blocking;
};

// To the same region of another buffer.
struct Copy {
    const Buffer* from = nullptr;
    const Buffer* to = nullptr;
    Region region;
};

struct Fill {
    const Buffer* to = nullptr;
    Region region;
    std::uint32_t word = 0;
};

// For reading. The call sets `*address`.
struct Map {
    const Buffer* buffer = nullptr;
    Region region;
    void** address = nullptr;
    bool blocking = false;
};

struct Unmap {
    const Buffer* buffer = nullptr;
    void* address = nullptr;
};

}  // namespace op

using Operation =
    std::variant<op::Launch, op::Read, op::Write, op::Copy, op::Fill, op::Map, op::Marker, op::Unmap>;

// In the order of Operation, whose Unmap counts as a map.
enum class CommandType { kernel, read, write, copy, fill, map, marker };
constexpr std::array<std::string_view, 7> spellings(CommandType /*tag*/) {
    return {"kernel", "read", "write", "copy", "fill", "map", "marker"};
}

constexpr CommandType type_of(const Operation& operation) {
    return std::holds_alternative<op::Unmap>(operation) ? CommandType::map
                                                        : static_cast<CommandType>(operation.index());
}

}  // namespace tickproof
