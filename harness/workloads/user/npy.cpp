#include "workloads/user/npy.hpp"

#include <array>
#include <charconv>
#include <fstream>

#include "model/error.hpp"

namespace tickproof::user {
namespace {

// In the header's Python dictionary, what stands between two marks after the key. Empty when there is none.
std::string_view entry(std::string_view header, std::string_view key, char opening, char closing) {
    const std::size_t colon = header.find(':', header.find(key));
    const std::size_t begin = header.find(opening, colon);
    const std::size_t end = begin == std::string_view::npos ? begin : header.find(closing, begin + 1);
    return end == std::string_view::npos ? "" : header.substr(begin + 1, end - begin - 1);
}

}  // namespace

NpyHeader read_npy_header(const std::filesystem::path& path) {
    constexpr std::size_t longest_header = 1 << 16;
    const auto refusal = [&](const char* cause) {
        return Error("read " + path.string(), cause, "Save one plain array with numpy.save.");
    };
    std::ifstream file(path, std::ios::binary);
    std::array<char, 8> start{};
    if (!file.read(start.data(), start.size()) || std::string_view(start.data(), 6) != "\x93NUMPY") {
        throw refusal("it is no .npy file");
    }
    // Little-endian, in two bytes for version 1 and four since.
    const std::size_t length_bytes = start[6] == 1 ? 2 : 4;
    std::size_t length = 0;
    for (std::size_t byte = 0; byte < length_bytes; ++byte) {
        length |= static_cast<std::size_t>(file.get() & 0xFF) << (8 * byte);
    }
    std::string text(std::min(length, longest_header), '\0');
    if (length > longest_header || !file.read(text.data(), static_cast<std::streamsize>(length)) ||
        text.find("shape") == std::string::npos) {
        throw refusal("its header is damaged");
    }
    NpyHeader header{.dtype = std::string(entry(text, "descr", '\'', '\'')),
                     .bytes = start.size() + length_bytes + length};
    int long_sides = 0;
    for (std::string_view shape = entry(text, "shape", '(', ')'); !shape.empty();) {
        std::size_t side = 1;
        const char* const end = std::from_chars(shape.begin(), shape.end(), side).ptr;
        shape.remove_prefix(std::max<std::size_t>(1, end - shape.begin()));
        long_sides += side > 1 ? 1 : 0;
        if (__builtin_mul_overflow(header.elements, side, &header.elements)) {
            throw refusal("its header is damaged");
        }
    }
    header.column_major = long_sides > 1 && entry(text, "fortran_order", ' ', ',').starts_with("True");
    return header;
}

}  // namespace tickproof::user
