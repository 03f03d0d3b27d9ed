#include "system/shell.hpp"

#include <unistd.h>

#include <algorithm>
#include <sstream>

namespace tickproof {

std::string shell_word(std::string_view text) {
    constexpr std::string_view harmless =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-./:,@";
    if (!text.empty() && text.find_first_not_of(harmless) == std::string_view::npos) {
        return std::string(text);
    }
    std::string word = "'";
    for (const char letter : text) {
        word += letter == '\'' ? std::string(R"('\'')") : std::string(1, letter);
    }
    return word + "'";
}

std::string shell_line(const std::vector<std::string>& words) {
    std::string line;
    for (const std::string& word : words) {
        line += (line.empty() ? "" : " ") + shell_word(word);
    }
    return line;
}

std::optional<std::vector<std::string>> plain_words(const std::string& line) {
    std::vector<std::string> words;
    std::istringstream stream(line);
    for (std::string word; std::getline(stream, word, ' ');) {
        if (word.empty()) {
            continue;
        }
        // Only before the program does "=" make an assignment.
        std::string tested = word;
        if (!words.empty()) {
            std::ranges::replace(tested, '=', '_');
        }
        if (shell_word(tested) != tested) {
            return std::nullopt;
        }
        words.push_back(word);
    }
    return words;
}

std::string as_root(std::string_view command) {
    return (geteuid() == 0 ? "" : "sudo ") + std::string(command);
}

}  // namespace tickproof
