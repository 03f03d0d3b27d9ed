#include "model/clean_text.hpp"

#include <boost/locale/utf.hpp>

namespace tickproof {
namespace {

namespace utf = boost::locale::utf;

constexpr std::string_view replacement_character = "\uFFFD";

// Boost's own converters also swallow the good byte that follows a bad one.
std::string replace_characters(std::string_view bytes, bool (*allowed)(utf::code_point),
                               std::string_view stand_in = replacement_character) {
    std::string text;
    text.reserve(bytes.size());
    for (const char* at = bytes.begin(); at != bytes.end();) {
        const char* next = at;
        const utf::code_point character = utf::utf_traits<char>::decode(next, bytes.end());
        const bool valid = utf::is_valid_codepoint(character);
        text += !valid ? replacement_character : allowed(character) ? std::string_view(at, next) : stand_in;
        at = valid ? next : at + 1;
    }
    return text;
}

}  // namespace

std::string valid_utf8(std::string_view bytes) {
    return replace_characters(bytes, [](utf::code_point /*character*/) { return true; });
}

std::string clean_text(std::string_view bytes) {
    return replace_characters(bytes, [](utf::code_point character) {
        return character < ' ' ? character == '\t' || character == '\n' || character == '\r'
                               : character != U'\uFFFE' && character != U'\uFFFF';
    });
}

std::string printable(std::string_view bytes) {
    const auto shown = [](utf::code_point character) {
        return character == '\n' || (character >= ' ' && character < 0x7F) || character > 0x9F;
    };
    return replace_characters(bytes, shown, " ");
}

}  // namespace tickproof
