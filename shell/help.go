package shell

import (
	"context"
	_ "embed"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/render"
	"github.com/ebbdb/ebb/internal/textfile"
	"github.com/ebbdb/ebb/shell/internal/lexer"
)

// helpText holds the topics. A line "# TITLE" starts a group, and "## NAME, ALIAS"
// a topic. Indented lines are its example, and a test runs them all in order.
//
//go:embed help.txt
var helpText string

type helpTopic struct {
	group string
	names []string
	text  string
}

func parseHelpTopics() (topics []helpTopic) {
	var group string
	for line := range strings.Lines(textfile.ReplaceCRLF(helpText)) {
		if title, ok := strings.CutPrefix(line, "# "); ok {
			group = strings.TrimSpace(title)
		} else if names, ok := strings.CutPrefix(line, "## "); ok {
			topics = append(topics, helpTopic{group: group, names: strings.Split(strings.TrimSpace(names), ", ")})
		} else if len(topics) > 0 {
			topics[len(topics)-1].text += line
		}
	}
	return topics
}

func listHelpTopicNames() (names []string) {
	for _, topic := range parseHelpTopics() {
		names = append(names, topic.names...)
	}
	return names
}

// runHelp runs HELP. A first word such as CREATE shows every topic that starts with it.
func (sh *Shell) runHelp(_ context.Context, args arguments) error {
	var topicWords []string
	for _, w := range args.List {
		topicWords = append(topicWords, strings.ToUpper(strings.ReplaceAll(w.Value(), "_", " ")))
	}
	name := strings.Join(topicWords, " ")
	var text []byte
	for _, topic := range parseHelpTopics() {
		if slices.ContainsFunc(topic.names, func(n string) bool { return strings.HasPrefix(n+" ", name+" ") }) {
			text = append(text, "\n"+topic.names[0]+"\n\n"+strings.Trim(topic.text, "\n")+"\n"...)
		}
	}
	if name == "" {
		text = formatHelpIndex()
	}
	if text == nil {
		return cqlerr.Invalidf("HELP with no argument lists the topics, and %.40q is not one of them%s", name, lexer.FormatSuggestion(name, listHelpTopicNames()))
	}
	for line := range strings.Lines(string(text) + "\n") {
		sh.printInfo("%s", strings.TrimRight(line, " \n"))
	}
	return nil
}

func formatHelpIndex() (text []byte) {
	topics := parseHelpTopics()
	var names []string
	for i, topic := range topics {
		names = append(names, topic.names[0])
		endsGroup := i+1 == len(topics) || topics[i+1].group != topic.group
		if endsGroup {
			text = append(text, "\n"+topic.group+":\n"...)
			text = render.AppendColumns(text, names)
			names = nil
		}
	}
	return append(text, "\nHELP and a topic shows an example. New to CQL? Start with HELP CREATE KEYSPACE.\n"...)
}
