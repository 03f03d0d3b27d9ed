#include "compare/evidence/reproducer/c_source.hpp"

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <sstream>

namespace tickproof::reproducer {

std::string part(const std::string& name) {
    static const std::map<std::string, std::string_view> parts{
#include "reproducer_parts.inc"
    };
    return std::string(parts.at(name));
}

std::string c_string(std::string_view text) {
    std::string literal = "\"";
    for (const char letter : text) {
        // Two question marks would begin a trigraph.
        if (letter == '"' || letter == '\\' || (letter == '?' && literal.back() == '?')) {
            literal += {'\\', letter};
        } else if (letter == '\n') {
            literal += "\\n";
        } else if (letter < ' ' || letter > '~') {
            literal += fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
        } else {
            literal += letter;
        }
    }
    return literal + '"';
}

std::string kernel_definition(std::string_view text) {
    std::string definition = "static const char source[] =";
    std::istringstream lines{std::string(text)};
    for (std::string line; std::getline(lines, line);) {
        std::ranges::replace(line, '\t', ' ');
        if (boost::trim_right(line); !line.empty() && !boost::trim_left_copy(line).starts_with("//")) {
            definition += "\n    " + c_string(line + "\n");
        }
    }
    return definition + ";\n";
}

std::string program_source(const Check& check, const Manifest& manifest, const std::string& stem) {
    const Device& device = manifest.device;
    std::string seen;
    for (const std::string& line : check.seen) {
        seen += fmt::format("//     {}\n", c_string(line));
    }
    return fmt::format(R"(// {claim}
//
// Under {api}, on {device} with driver {driver}, tickproof saw:
{seen}//
// Build: cc {stem}.c -o {stem} {library} -lm
// Run:   ./{stem} [PART OF A DEVICE'S NAME]
//
// It exits with 1 while the driver is wrong, with 0 when it is right, and with 2 when it cannot tell.
// Without a name it takes the device above, or else the first.

{interface}
static const char recorded_device[] = {device};

{check}
{calls}
{main})",
                       fmt::arg("claim", check.claim), fmt::arg("api", is_cuda(device) ? "CUDA" : "OpenCL"),
                       fmt::arg("device", c_string(device.name)),
                       fmt::arg("driver", c_string(device.driver_version)), fmt::arg("seen", seen),
                       fmt::arg("stem", stem), fmt::arg("library", is_cuda(device) ? "-ldl" : "-lOpenCL"),
                       fmt::arg("interface", part("interface")), fmt::arg("check", check.code),
                       fmt::arg("calls", part(is_cuda(device) ? "cuda" : "opencl") + check.own_calls),
                       fmt::arg("main", part("main")));
}

}  // namespace tickproof::reproducer
