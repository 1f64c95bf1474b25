package main

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	pb "github.com/ragmeter/ragmeter/clients/go/gen/ragmeter/backend/v1"
)

// Chinese has no spaces, so each of its characters is a term.
var termPattern = regexp.MustCompile(`\p{Han}|[^\p{Han}\p{P}\p{S}\p{Z}\p{C}]+`)

type document struct {
	id, text string
	terms    map[string]bool
}

func terms(text string) map[string]bool {
	found := map[string]bool{}
	for _, term := range termPattern.FindAllString(strings.ToLower(text), -1) {
		found[term] = true
	}
	return found
}

// search ranks documents by the rarity of the terms that they share with the question.
func search(documents []document, question string, limit int) []*pb.Chunk {
	scores := map[*document]float64{}
	// Sorted, so that the sums and thus the ties come out the same in every run.
	for _, term := range slices.Sorted(maps.Keys(terms(question))) {
		var holders []*document
		for i := range documents {
			if documents[i].terms[term] {
				holders = append(holders, &documents[i])
			}
		}
		for _, holder := range holders {
			scores[holder] += math.Log1p(float64(len(documents)) / float64(len(holders)))
		}
	}

	var chunks []*pb.Chunk
	for found, score := range scores {
		chunks = append(chunks, &pb.Chunk{PassageId: found.id, Text: found.text, Score: score})
	}
	slices.SortFunc(chunks, func(a, b *pb.Chunk) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.PassageId, b.PassageId))
	})
	return chunks[:min(max(limit, 0), len(chunks))]
}
