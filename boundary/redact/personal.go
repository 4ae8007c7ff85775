package redact

import "strings"

// Personal is a kind of personal data that can be told by its form.
type Personal string

// The kinds of personal data.
const (
	Email Personal = "email"
	Phone Personal = "phone" // international, +44 20 7946 0958, or North American, (202) 555-0143
	Card  Personal = "card"  // a payment card's number with a right check digit
	IBAN  Personal = "iban"  // with right check digits
	SSN   Personal = "ssn"   // 123-45-6789
)

// at returns the length of the datum that starts at text[i]. undecided is set if
// that could change when more text follows.
func (kind Personal) at(text []byte, i int) (length int, undecided bool) {
	// The letter of an escape, such as \n in JSON, is no part of a word.
	escaped := func(i int) bool { return i > 0 && text[i-1] == '\\' && strings.IndexByte("bfnrtu", text[i]) >= 0 }
	if escaped(i) || i > 0 && isWord(text[i-1]) && !escaped(i-1) {
		return 0, false
	}
	rest, first := text[i:], text[i]
	switch {
	case kind == Email && isWord(first):
		return emailAt(rest)
	case kind == Phone && (first == '+' || first == '(' || isDigit(first)):
		return longest(rest, 24, "+()-. ", isPhone)
	case kind == Card && '2' <= first && first <= '6':
		return longest(rest, 23, "- ", isCard)
	case kind == IBAN && 'A' <= first && first <= 'Z':
		return longest(rest, 42, "ABCDEFGHIJKLMNOPQRSTUVWXYZ ", isIBAN)
	case kind == SSN && isDigit(first):
		return longest(rest, 11, "-", func(s string) bool { return outline(s) == "000-00-0000" })
	}
	return 0, false
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }
func isWord(b byte) bool  { return isDigit(b) || 'a' <= b|0x20 && b|0x20 <= 'z' }

// longest returns the longest valid start of text that ends a word, and is made of
// digits and the other bytes.
func longest(text []byte, most int, others string, valid func(string) bool) (length int, undecided bool) {
	n := 0
	for n < len(text) && n <= most && (isDigit(text[n]) || strings.IndexByte(others, text[n]) >= 0) {
		n++
	}
	undecided = n == len(text) && n <= most
	for n = min(n, most); n >= 8; n-- {
		if isWord(text[n-1]) && (n == len(text) || !isWord(text[n])) && valid(string(text[:n])) {
			return n, undecided
		}
	}
	return 0, undecided
}

func emailAt(text []byte) (length int, undecided bool) {
	const longestAddress = 254
	at, dotted := 0, false
	for n, b := range text {
		switch {
		case n > longestAddress:
			return length, false
		case b == '@' && at == 0:
			at = n
		case at == 0 && (isWord(b) || strings.IndexByte("._%+-", b) >= 0):
		case at > 0 && (b == '.' || b == '-'):
			dotted = dotted || b == '.'
		case at > 0 && isWord(b):
			// A last label of letters tells it from a package's version.
			if dotted && !isDigit(b) && isWord(text[n-1]) && !isDigit(text[n-1]) {
				length = n + 1
			}
		default:
			return length, false
		}
	}
	return length, true
}

// outline returns s with a 0 for each digit.
func outline(s string) string {
	return strings.Map(func(r rune) rune {
		if isDigit(byte(r)) {
			return '0'
		}
		return r
	}, s)
}

func isPhone(s string) bool {
	form := outline(s)
	if digits := strings.Count(form, "0"); strings.HasPrefix(form, "+0") {
		return s[1] != '0' && 8 <= digits && digits <= 15 && strings.Count(s, "+") == 1
	}
	return form == "(000) 000-0000" || form == "000-000-0000" || form == "000.000.0000"
}

func isCard(s string) bool {
	sum, digits := 0, 0
	for i := len(s) - 1; i >= 0; i-- {
		if isDigit(s[i]) {
			d := int(s[i]-'0') << (digits % 2)
			sum, digits = sum+d/10+d%10, digits+1
		}
	}
	return 13 <= digits && digits <= 19 && sum%10 == 0
}

func isIBAN(s string) bool {
	s = strings.ReplaceAll(s, " ", "")
	if len(s) < 15 || len(s) > 34 || isDigit(s[1]) || !isDigit(s[2]) || !isDigit(s[3]) {
		return false
	}
	rest := 0
	for _, b := range []byte(s[4:] + s[:4]) {
		if isDigit(b) {
			rest = (rest*10 + int(b-'0')) % 97
		} else {
			rest = (rest*100 + int(b-'A') + 10) % 97
		}
	}
	return rest == 1
}
