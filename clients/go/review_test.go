package ragmeter_test

import (
	"bytes"
	"context"
	"strings"
	"testing"

	pb "github.com/ragmeter/ragmeter/clients/go/gen/ragmeter/v1"
)

func TestAnAcceptedAnswerRaisesTheScore(t *testing.T) {
	ctx, client := context.Background(), startServer(t).client()
	run := must(client.Start(ctx, &pb.EvaluationRequest{Backend: "builtin"}))
	before, ids := must(run.Wait(ctx)), []string{run.ID()}

	var bad []string
	for row, err := range client.Questions(ctx, &pb.ListQuestionsRequest{TaskIds: ids, Stage: "answered_badly"}) {
		bad = append(bad, must(row, err).Id)
	}
	overview := must(client.Overview(ctx, &pb.GetOverviewRequest{TaskIds: ids}))
	equal(t, len(bad), int(overview.Tasks[0].Stages["answered_badly"]))
	answer := must(client.Question(ctx, &pb.GetQuestionRequest{TaskIds: ids, QuestionId: bad[0]})).Pairs[0].GetAnswer()
	must(run.Correct(ctx, &pb.CorrectQuestionRequest{QuestionId: bad[0], AddReferences: []string{answer}}))
	var corrected []string
	for correction, err := range run.Corrections(ctx) {
		corrected = append(corrected, must(correction, err).Question.Id)
	}
	equal(t, strings.Join(corrected, ","), bad[0])

	dataset, rescores, err := client.ApplyCorrections(ctx, &pb.ApplyCorrectionsRequest{TaskIds: ids})
	check(err)
	after := must(rescores[0].Wait(ctx))
	equal(t, after.Metric.GenerationMetrics["answer_match"] > before.Metric.GenerationMetrics["answer_match"], true)
	var sheet bytes.Buffer
	check(client.ExportDataset(ctx, dataset.Id, "csv", &sheet))
	equal(t, strings.Count(sheet.String(), "\n"), 61)
}
