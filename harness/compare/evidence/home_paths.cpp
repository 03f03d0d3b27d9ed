#include "compare/evidence/home_paths.hpp"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>

#include "system/shell.hpp"

namespace tickproof {
namespace {

bool in_file_name(char letter) {
    const auto byte = static_cast<unsigned char>(letter);
    return std::isalnum(byte) != 0 || byte >= 0x80 ||
           std::string_view("._-+@").find(letter) != std::string::npos;
}

bool in_path(char letter) {
    return letter == '/' || in_file_name(letter);
}

// Longest first, since one may lie within another.
std::vector<std::string> find_own_homes() {
    std::vector<std::string> homes{"/root"};
    const passwd* user = getpwuid(getuid());
    for (const char* named : {std::getenv("HOME"), user != nullptr ? user->pw_dir : nullptr}) {
        if (named != nullptr) {
            std::error_code absent;
            homes.emplace_back(named);
            homes.push_back(std::filesystem::canonical(named, absent));
        }
    }
    for (std::string& home : homes) {
        home.erase(home.find_last_not_of('/') + 1);
    }
    // A service's home names no person, and whoever pastes its commands has another.
    std::erase_if(homes, [](const std::string& home) {
        return !home.starts_with('/') || home.starts_with("/var/lib/") || home.starts_with("/var/cache/");
    });
    std::ranges::sort(homes, std::greater(), &std::string::size);
    return homes;
}

void shorten_own_home(std::string& text, const std::string& home) {
    // "/root" is also the end of "/var/root", but a longer path may follow an option such as -I.
    const bool top_level = home.rfind('/') == 0;
    for (std::size_t at = 0; (at = text.find(home, at)) != std::string::npos; ++at) {
        const bool within = top_level && at > 0 && (in_file_name(text[at - 1]) || text[at - 1] == '~');
        const std::string_view rest = std::string_view(text).substr(at + home.size());
        const bool ends_sentence = rest == "." || rest.starts_with(". ");
        if (!within && (rest.empty() || !in_file_name(rest.front()) || ends_sentence)) {
            text.replace(at, home.size(), "~");
        }
    }
}

void shorten_other_homes(std::string& text) {
    constexpr std::string_view homes = "/home/";
    for (std::size_t at = 0; (at = text.find(homes, at)) != std::string::npos; ++at) {
        std::size_t begin = at;
        while (begin > 0 && in_path(text[begin - 1])) {
            --begin;
        }
        if (begin > 0 && text[begin - 1] == '~') {
            continue;  // a folder of that name within a home
        }
        std::size_t end = at + homes.size();
        while (end < text.size() && in_file_name(text[end])) {
            ++end;
        }
        at = text[begin] == '-' ? text.find('/', begin) : begin;
        text.replace(at, end - at, "~");
    }
}

// A path begins a word, a variable's value, or an item of a search path.
bool home_at(const std::string& word, std::size_t at) {
    return (at == 0 || word[at - 1] == '=' || word[at - 1] == ':') &&
           (at + 1 == word.size() || word[at + 1] == '/' || word[at + 1] == ':');
}

std::string shell_word_with_home(const std::string& word) {
    std::string quoted;
    std::size_t done = 0;
    for (std::size_t at = 0; (at = word.find('~', at)) != std::string::npos; ++at) {
        if (home_at(word, at)) {
            quoted += (at > done ? shell_word(word.substr(done, at - done)) : "") + "\"$HOME\"";
            done = at + 1;
        }
    }
    return done > 0 && done == word.size() ? quoted : quoted + shell_word(word.substr(done));
}

}  // namespace

std::string without_home(std::string text) {
    static const std::vector<std::string> own_homes = find_own_homes();
    for (const std::string& home : own_homes) {
        shorten_own_home(text, home);
    }
    shorten_other_homes(text);
    return text;
}

std::string shell_line_without_home(const std::vector<std::string>& words) {
    std::string line;
    for (const std::string& word : words) {
        line += (line.empty() ? "" : " ") + shell_word_with_home(without_home(word));
    }
    return line;
}

}  // namespace tickproof
