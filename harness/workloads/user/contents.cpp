#include "workloads/user/contents.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "system/files.hpp"

namespace tickproof::user {
namespace {

bool within_tolerance(const Argument& argument, Number found, Number expected) {
    if (!std::isfinite(expected)) {
        return found == expected || (std::isnan(found) && std::isnan(expected));
    }
    return std::abs(found - expected) <=
           argument.absolute_tolerance + argument.tolerance * std::abs(expected);
}

std::string show_element(const ElementType& type, Number value) {
    return type.whole ? fmt::format("{:.0f}", value) : fmt::format("{}", static_cast<double>(value));
}

}  // namespace

std::string bytes_of(const Argument& argument, const Content& content, std::uint64_t seed) {
    if (content.kind == Content::Kind::file) {
        return read_file(content.file, content.header_bytes + argument.bytes())
            .erase(0, content.header_bytes);
    }
    const ElementType& type = *argument.type;
    std::string bytes(argument.bytes(), '\0');
    if (content.kind == Content::Kind::random) {
        type.fill_random(bytes, seed, static_cast<double>(content.number));
    } else if (content.kind == Content::Kind::ramp) {
        type.fill_ramp(bytes);
    } else {
        type.store(bytes.data(), content.number);
        for (std::size_t filled = type.bytes; filled < bytes.size(); filled *= 2) {
            std::copy_n(bytes.begin(), std::min(filled, bytes.size() - filled), &bytes[filled]);
        }
    }
    return bytes;
}

std::string initial_bytes(const Argument& argument, std::uint64_t seed) {
    return argument.init ? bytes_of(argument, *argument.init, seed)
                         : std::string(argument.bytes(), poison_byte);
}

bool demands_work(const Argument& argument, const std::string& initial, const std::string& expected) {
    const ElementType& type = *argument.type;
    for (std::size_t at = 0; at < initial.size(); at += type.bytes) {
        if (const Number wanted = type.load(&expected.at(at));
            std::isfinite(wanted) && !within_tolerance(argument, type.load(&initial[at]), wanted)) {
            return true;
        }
    }
    return false;
}

void require_close(const Argument& argument, std::size_t index, const std::string& found,
                   const std::string& expected) {
    if (found == expected) {
        return;
    }
    const ElementType& type = *argument.type;
    for (std::size_t at = 0; at < found.size(); at += type.bytes) {
        const Number value = type.load(&found.at(at));
        const Number wanted = type.load(&expected.at(at));
        if (!within_tolerance(argument, value, wanted)) {
            const bool unwritten = found.substr(at, type.bytes) == std::string(type.bytes, poison_byte);
            throw WrongAnswer(fmt::format("element {} of argument {} ({}:{}) holds {}{}, not {}",
                                          at / type.bytes, index + 1, argument.place.file,
                                          argument.place.line, show_element(type, value),
                                          unwritten ? " (never written)" : "", show_element(type, wanted)));
        }
    }
}

}  // namespace tickproof::user
