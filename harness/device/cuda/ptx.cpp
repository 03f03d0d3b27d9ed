#include "device/cuda/ptx.hpp"

#include <charconv>

#include "model/error.hpp"

namespace tickproof::cuda {
namespace {

std::size_t number_at(std::string_view text, std::size_t position) {
    std::size_t number = 0;
    std::from_chars(text.data() + std::min(position, text.size()), text.data() + text.size(), number);
    return number;
}

// Of ".param .u64 name" or ".param .align 8 .b8 name[24]".
std::size_t parameter_bytes(std::string_view declaration) {
    std::size_t bits = 0;
    for (const char* type : {".b", ".u", ".s", ".f"}) {
        if (const std::size_t at = declaration.find(type); at != std::string_view::npos) {
            bits = std::max(bits, number_at(declaration, at + 2));
        }
    }
    const std::size_t bracket = declaration.find('[');
    return bits / 8 * (bracket == std::string_view::npos ? 1 : number_at(declaration, bracket + 1));
}

}  // namespace

const char* built_in_ptx(const std::string& file, const std::string& options) {
    const std::string key = options.empty() ? file : file + " " + options;
    const auto found = ptx_table().find(key);
    if (found == ptx_table().end()) {
        throw Error("load the kernel " + key, "this program has no PTX for it", "Add it to cmake/ptx.cmake.");
    }
    return found->second;
}

Entries entries_of(std::string_view ptx) {
    constexpr std::string_view keyword = ".entry";
    constexpr std::size_t none = std::string_view::npos;
    Entries entries;
    for (std::size_t at = ptx.find(keyword); at != none; at = ptx.find(keyword, at + 1)) {
        const std::size_t name = ptx.find_first_not_of(" \t\n", at + keyword.size());
        const std::string_view heading = ptx.substr(std::min(name, ptx.size()), ptx.find('{', at) - name);
        std::vector<std::size_t>& sizes =
            entries[std::string(heading.substr(0, heading.find_first_of("( \t\n")))];
        for (std::size_t from = heading.find(".param"); from != none;
             from = heading.find(".param", from + 1)) {
            sizes.push_back(parameter_bytes(heading.substr(from, heading.find_first_of(",)", from) - from)));
        }
    }
    return entries;
}

}  // namespace tickproof::cuda
