#include "system/sysfs.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <fstream>

#include "system/files.hpp"

namespace tickproof::sysfs {
namespace {

std::optional<std::string_view> trimmed(std::string_view line) {
    constexpr std::string_view blanks = " \t\r";
    const auto first = line.find_first_not_of(blanks);
    if (first == std::string_view::npos) {
        return std::nullopt;
    }
    return line.substr(first, line.find_last_not_of(blanks) - first + 1);
}

}  // namespace

std::optional<std::string> text(const std::filesystem::path& file) {
    std::ifstream stream(file);
    std::string line;
    std::getline(stream, line);
    return std::optional<std::string>(trimmed(line));
}

std::string_view head(const std::filesystem::path& file, std::span<char> buffer) {
    const Descriptor descriptor(open(file.c_str(), O_RDONLY | O_CLOEXEC));
    const ssize_t size = descriptor.valid() ? ::read(descriptor.get(), buffer.data(), buffer.size()) : 0;
    return {buffer.data(), size > 0 ? static_cast<std::size_t>(size) : 0};
}

std::optional<std::int64_t> number(const std::filesystem::path& file) {
    std::array<char, 64> buffer{};
    const std::string_view start = head(file, buffer);
    const std::string_view digits = trimmed(start.substr(0, start.find('\n'))).value_or("");
    const bool hexadecimal = digits.starts_with("0x");
    const char* const end = digits.data() + digits.size();
    std::int64_t value = 0;
    const auto parsed =
        std::from_chars(digits.data() + (hexadecimal ? 2 : 0), end, value, hexadecimal ? 16 : 10);
    if (parsed.ec != std::errc{} || parsed.ptr != end) {
        return std::nullopt;
    }
    return value;
}

std::optional<std::string> field(const std::filesystem::path& file, std::string_view key, char separator) {
    std::ifstream stream(file);
    for (std::string line; std::getline(stream, line);) {
        const auto split = line.find(separator);
        if (split != std::string::npos && trimmed(line.substr(0, split)) == key) {
            return std::optional<std::string>(trimmed(line.substr(split + 1)));
        }
    }
    return std::nullopt;
}

std::vector<std::filesystem::path> entries(const std::filesystem::path& folder) {
    std::error_code unreadable;
    std::vector<std::filesystem::path> paths(std::filesystem::directory_iterator(folder, unreadable), {});
    std::sort(paths.begin(), paths.end());
    return paths;
}

}  // namespace tickproof::sysfs
