// Writes a JSON object, which is how an operator's host describes itself to Python.
#pragma once

#include <cstdio>
#include <string>
#include <vector>

namespace ascsim {

class Json {
public:
    // A key that is set again keeps its place, and Python takes its last value.
    template <class Value>
    Json& set(const std::string& key, const Value& value) {
        members_ += (members_.empty() ? "" : ",") + text_of(key.c_str()) + ":" + text_of(value);
        return *this;
    }

    std::string text() const { return "{" + members_ + "}"; }

private:
    static std::string text_of(const Json& object) { return object.text(); }
    static std::string text_of(bool value) { return value ? "true" : "false"; }

    static std::string text_of(const char* text) {
        std::string quoted = "\"";
        for (; *text; ++text) {
            char escaped[8];
            snprintf(escaped, sizeof escaped, *text == '"' || *text == '\\' || uint8_t(*text) < ' ' ? "\\u%04x" : "%c",
                     *text);
            quoted += escaped;
        }
        return quoted + '"';
    }

    template <class Item>
    static std::string text_of(const std::vector<Item>& items) {
        std::string list;
        for (const Item& item : items) list += (list.empty() ? "" : ",") + text_of(item);
        return "[" + list + "]";
    }

    template <class Number, std::enable_if_t<std::is_arithmetic_v<Number> || std::is_enum_v<Number>, int> = 0>
    static std::string text_of(Number number) {
        if constexpr (std::is_floating_point_v<Number>) {
            if (number != number) return "NaN";
            if (__builtin_isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
            char digits[32];
            snprintf(digits, sizeof digits, "%.17e", double(number));
            return digits;
        } else {
            return std::to_string(+number);
        }
    }

    std::string members_;
};

}  // namespace ascsim
