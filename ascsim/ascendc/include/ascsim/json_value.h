// A JSON value with the interface of nlohmann::json. It has no braced constructors, and reads no \u escapes.
#pragma once

#include <algorithm>  // hosts count on the library to bring these
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <iomanip>
#include <map>
#include <memory>
#include <numeric>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace nlohmann {

class json {
    template <class T, class = void>
    struct is_range : std::false_type {};
    template <class T>
    struct is_range<T, std::void_t<decltype(std::begin(std::declval<T&>()))>> : std::true_type {};
    template <class T, class = void>
    struct is_map : std::false_type {};
    template <class T>
    struct is_map<T, std::void_t<typename T::mapped_type>> : std::true_type {};
    template <class T, class = void>
    struct can_grow : std::false_type {};
    template <class T>
    struct can_grow<T, std::void_t<decltype(std::declval<T&>().clear())>> : std::true_type {};
    template <class T>
    static constexpr bool is_number_type = std::is_arithmetic_v<T> || std::is_enum_v<T>;

public:
    enum class value_t { null, object, array, string, boolean, number_integer, number_unsigned, number_float };
    struct exception : std::runtime_error {
        using runtime_error::runtime_error;
    };
    using parse_error = exception;
    using type_error = exception;
    using out_of_range = exception;

    template <class Item>
    struct Iterator {
        Item* item;
        const std::string& key() const { return item->key_; }
        Item& value() const { return *item; }
        Item& operator*() const { return *item; }
        Item* operator->() const { return item; }
        Iterator& operator++() { return ++item, *this; }
        bool operator==(const Iterator& other) const { return item == other.item; }
        bool operator!=(const Iterator& other) const { return item != other.item; }
    };
    using const_iterator = Iterator<const json>;

    json(std::nullptr_t = nullptr) {}
    json(const json&) = default;

    template <class T, std::enable_if_t<!std::is_same_v<T, json>, int> = 0>
    json(const T& given) {
        if constexpr (is_number_type<T>) {
            type_ = std::is_same_v<T, bool>       ? value_t::boolean
                    : std::is_floating_point_v<T> ? value_t::number_float
                                                  : value_t::number_integer;
            number_ = static_cast<long double>(given);
        } else if constexpr (std::is_convertible_v<T, std::string>) {
            type_ = value_t::string;
            text_ = given;
        } else if constexpr (is_map<T>::value) {
            type_ = value_t::object;
            for (const auto& [name, item] : given) (*this)[name] = item;
        } else if constexpr (is_range<T>::value) {
            type_ = value_t::array;
            for (const auto& item : given) push_back(item);
        } else {
            to_json(*this, given);
        }
    }

    // A member keeps its key.
    json& operator=(json other) {
        type_ = other.type_, number_ = other.number_;
        text_.swap(other.text_);
        items_.swap(other.items_);
        return *this;
    }

    static json parse(const std::string& text) {
        const char* next = text.c_str();
        const json whole = read(next);
        if (peek(next)) throw parse_error("JSON: there is more after the value");
        return whole;
    }

    value_t type() const { return type_; }
    bool is_null() const { return type_ == value_t::null; }
    bool is_object() const { return type_ == value_t::object; }
    bool is_array() const { return type_ == value_t::array; }
    bool is_string() const { return type_ == value_t::string; }
    bool is_boolean() const { return type_ == value_t::boolean; }
    bool is_number_integer() const { return type_ == value_t::number_integer; }
    bool is_number_float() const { return type_ == value_t::number_float; }
    bool is_number() const { return is_number_integer() || is_number_float(); }
    size_t size() const { return is_object() || is_array() ? items_.size() : !is_null(); }
    bool empty() const { return size() == 0; }

    const_iterator begin() const { return {items_.data()}; }
    const_iterator end() const { return {items_.data() + items_.size()}; }
    const_iterator cbegin() const { return begin(); }
    const_iterator cend() const { return end(); }
    size_t count(const std::string& key) const { return contains(key); }
    bool contains(const std::string& key) const { return find(key) != end(); }

    const_iterator find(const std::string& key) const {
        const_iterator found = begin();
        while (found != end() && !(is_object() && found.key() == key)) ++found;
        return found;
    }

    template <class Key>
    const json& at(const Key& key) const {
        if constexpr (std::is_integral_v<Key>) {
            if (is_array() && size_t(key) < size()) return items_[key];
            throw out_of_range("JSON: there is no item " + std::to_string(key));
        } else {
            if (contains(key)) return *find(key);
            throw out_of_range("JSON: there is no key " + std::string(key));
        }
    }

    template <class Key>
    const json& operator[](const Key& key) const {
        return at(key);
    }

    template <class Key>
    json& operator[](const Key& key) {
        if constexpr (!std::is_integral_v<Key>) {
            if (!contains(key)) add(value_t::object, nullptr).key_ = key;
        }
        return const_cast<json&>(at(key));
    }

    void push_back(const json& item) { add(value_t::array, item); }

    template <class T>
    T& get_to(T& target) const {
        if constexpr (std::is_same_v<T, json>) {
            target = *this;
        } else if constexpr (is_number_type<T>) {
            require(is_number() || is_boolean(), "a number");
            target = std::is_floating_point_v<T> || number_ > INT64_MAX ? T(number_) : T(int64_t(number_));
        } else if constexpr (std::is_same_v<T, std::string>) {
            require(is_string(), "a string");
            target = text_;
        } else if constexpr (is_map<T>::value) {
            require(is_object(), "an object");
            target.clear();
            for (const json& item : items_) item.get_to(target[item.key_]);
        } else if constexpr (can_grow<T>::value) {
            require(is_array(), "an array");
            target.clear();
            for (const json& item : items_) target.insert(target.end(), item.get<typename T::value_type>());
        } else if constexpr (is_range<T>::value) {
            for (size_t place = 0; place < std::size(target); ++place) at(place).get_to(target[place]);
        } else {
            from_json(*this, target);
        }
        return target;
    }

    template <class T>
    T get() const {
        T target{};
        return get_to(target);
    }

    template <class T, std::enable_if_t<(is_number_type<T> && !std::is_same_v<T, char>) || can_grow<T>::value, int> = 0>
    operator T() const {
        return get<T>();
    }

    template <class T>
    T value(const std::string& key, const T& otherwise) const {
        return contains(key) ? at(key).get<T>() : otherwise;
    }

    template <class T>
    bool operator==(const T& other) const {
        return dump() == json(other).dump();
    }
    template <class T>
    bool operator!=(const T& other) const {
        return !(*this == other);
    }

    std::string dump(int /* indent */ = -1) const {
        std::ostringstream out;
        if (is_null()) return "null";
        if (is_boolean()) return number_ ? "true" : "false";
        if (is_number()) return out << std::setprecision(is_number_float() ? 17 : 20) << number_, out.str();
        if (is_string()) return out << std::quoted(text_), out.str();
        for (const json& item : items_) {
            out << (&item == items_.data() ? "" : ",") << (is_object() ? json(item.key_).dump() + ":" : "")
                << item.dump();
        }
        return is_object() ? "{" + out.str() + "}" : "[" + out.str() + "]";
    }

private:
    static void require(bool holds, const char* wanted) {
        if (!holds) throw exception(std::string("JSON: expected ") + wanted);
    }

    json& add(value_t kind, const json& item) {
        require(is_null() || type_ == kind, kind == value_t::array ? "an array" : "an object");
        type_ = kind;
        return items_.emplace_back(item);
    }

    static char peek(const char*& next) { return *(next += strspn(next, " \t\r\n")); }

    static bool takes(const char*& next, const char* word) {
        const bool is_next = peek(next) && strncmp(next, word, strlen(word)) == 0;
        next += is_next ? strlen(word) : 0;
        return is_next;
    }

    static std::string read_string(const char*& next) {
        static constexpr char ESCAPED[] = "\"\\/bfnrt", MEANT[] = "\"\\/\b\f\n\r\t";
        require(takes(next, "\""), "a string");
        std::string text;
        for (; *next != '"'; ++next) {
            require(*next, "the end of a string");
            const char* escape = *next == '\\' && next[1] ? strchr(ESCAPED, *++next) : nullptr;
            require(escape || next[-1] != '\\' || *next != 'u', "no \\u escape");
            text += escape ? MEANT[escape - ESCAPED] : *next;
        }
        return ++next, text;
    }

    static json read_items(const char*& next, value_t kind, const char* closing) {
        json all;
        all.type_ = kind;
        for (bool is_first = true; !takes(next, closing); is_first = false) {
            require(is_first || takes(next, ","), "a comma");
            json& item = all.is_array() ? all.add(kind, nullptr) : all[read_string(next)];
            require(all.is_array() || takes(next, ":"), "a colon");
            item = read(next);
        }
        return all;
    }

    static json read(const char*& next) {
        if (takes(next, "{")) return read_items(next, value_t::object, "}");
        if (takes(next, "[")) return read_items(next, value_t::array, "]");
        if (takes(next, "null")) return nullptr;
        if (takes(next, "true")) return true;
        if (takes(next, "false")) return false;
        if (*next == '"') return read_string(next);
        char* end;
        json number = strtold(next, &end);
        require(end != next, "a value");
        if (next + strspn(next, "-0123456789") == end) number.type_ = value_t::number_integer;
        return next = end, number;
    }

    value_t type_ = value_t::null;
    long double number_ = 0;  // which holds any 64-bit integer
    std::string key_, text_;
    std::vector<json> items_;
};

}  // namespace nlohmann

namespace ascsim {

// `names` are those of the fields, with commas between them.
template <class Visit, class... Fields>
void each_named(const char* names, Visit visit, Fields&... fields) {
    std::istringstream list(names);
    std::string name;
    ((std::getline(list >> std::ws, name, ','), visit(name, fields)), ...);
}

}  // namespace ascsim

// The fields are named from within a derived class, so that no macro has to walk through them.
#define NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Type, ...)                                                               \
    struct AscsimFieldsOf##Type : Type {                                                                            \
        template <class Visit>                                                                                      \
        const Type& ascsim_each(Visit visit) {                                                                      \
            return ::ascsim::each_named(#__VA_ARGS__, visit, __VA_ARGS__), *this;                                   \
        }                                                                                                           \
    };                                                                                                              \
    inline void to_json(nlohmann::json& all, const Type& record) {                                                  \
        AscsimFieldsOf##Type{record}.ascsim_each([&](auto& name, auto& field) { all[name] = field; });              \
    }                                                                                                               \
    inline void from_json(const nlohmann::json& all, Type& record) {                                                \
        record =                                                                                                    \
            AscsimFieldsOf##Type{record}.ascsim_each([&](auto& name, auto& field) { all.at(name).get_to(field); }); \
    }
