package main

import (
	"cmp"
	"context"
	"io"
	"strings"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "github.com/ragmeter/ragmeter/clients/go/gen/ragmeter/backend/v1"
)

type baseKey struct{ tenant, id string }

type base struct {
	description *pb.KnowledgeBase
	knowledge   map[string][]document
}

type backend struct {
	pb.UnimplementedKnowledgeBaseServiceServer
	pb.UnimplementedKnowledgeServiceServer
	pb.UnimplementedSessionServiceServer
	pb.UnimplementedModelServiceServer

	mu    sync.RWMutex
	bases map[baseKey]*base
}

func keyOf(ctx context.Context, id string) baseKey {
	return baseKey{strings.Join(metadata.ValueFromIncomingContext(ctx, "ragmeter-tenant"), ","), id}
}

// find needs the lock held.
func (b *backend) find(ctx context.Context, id string) (*base, error) {
	if found, ok := b.bases[keyOf(ctx, id)]; ok {
		return found, nil
	}
	return nil, status.Errorf(codes.NotFound, "there is no knowledge base %q", id)
}

func (b *backend) ListModels(context.Context, *pb.ListModelsRequest) (*pb.ListModelsResponse, error) {
	return &pb.ListModelsResponse{Capabilities: &pb.Capabilities{Ingest: true, Answer: true}}, nil
}

func (b *backend) CreateKnowledgeBase(
	ctx context.Context, request *pb.CreateKnowledgeBaseRequest,
) (*pb.CreateKnowledgeBaseResponse, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if key := keyOf(ctx, request.GetKnowledgeBase().GetId()); b.bases[key] == nil {
		b.bases[key] = &base{request.GetKnowledgeBase(), map[string][]document{}}
	}
	return &pb.CreateKnowledgeBaseResponse{}, nil
}

func (b *backend) GetKnowledgeBase(
	ctx context.Context, request *pb.GetKnowledgeBaseRequest,
) (*pb.GetKnowledgeBaseResponse, error) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	found, err := b.find(ctx, request.GetKnowledgeBaseId())
	if err != nil {
		return nil, err
	}
	return &pb.GetKnowledgeBaseResponse{KnowledgeBase: found.description}, nil
}

func (b *backend) DeleteKnowledgeBase(
	ctx context.Context, request *pb.DeleteKnowledgeBaseRequest,
) (*pb.DeleteKnowledgeBaseResponse, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.bases, keyOf(ctx, request.GetKnowledgeBaseId()))
	return &pb.DeleteKnowledgeBaseResponse{}, nil
}

// CreateKnowledge stores nothing until the stream is complete, and then replaces the earlier content.
func (b *backend) CreateKnowledge(stream pb.KnowledgeService_CreateKnowledgeServer) error {
	var baseID, knowledgeID string
	var documents []document
	for {
		request, err := stream.Recv()
		if err == io.EOF {
			break
		} else if err != nil {
			return err
		}
		baseID, knowledgeID = request.GetKnowledgeBaseId(), request.GetKnowledgeId()
		for _, passage := range request.GetPassages() {
			documents = append(documents, document{passage.GetId(), passage.GetText(), terms(passage.GetText())})
		}
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	found, err := b.find(stream.Context(), baseID)
	if err != nil {
		return err
	}
	found.knowledge[knowledgeID] = documents
	return stream.SendAndClose(&pb.CreateKnowledgeResponse{PassageCount: int32(len(documents))})
}

func (b *backend) DeleteKnowledge(
	ctx context.Context, request *pb.DeleteKnowledgeRequest,
) (*pb.DeleteKnowledgeResponse, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	found, err := b.find(ctx, request.GetKnowledgeBaseId())
	if err != nil {
		return nil, err
	}
	delete(found.knowledge, request.GetKnowledgeId())
	return &pb.DeleteKnowledgeResponse{}, nil
}

// KnowledgeQA leaves Rerank unset, since an empty list would be the final one and score 0.
func (b *backend) KnowledgeQA(ctx context.Context, request *pb.KnowledgeQARequest) (*pb.KnowledgeQAResponse, error) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	found, err := b.find(ctx, request.GetKnowledgeBaseId())
	if err != nil {
		return nil, err
	}
	var documents []document
	for _, some := range found.knowledge {
		documents = append(documents, some...)
	}

	params := request.GetParams()
	chunks := search(documents, request.GetQuestion(), int(cmp.Or(params.GetSearchTopK(), 10)))
	answer := params.GetFallbackAnswer()
	if len(chunks) > 0 {
		answer = chunks[0].GetText()
	}
	return &pb.KnowledgeQAResponse{Search: &pb.ChunkList{Chunks: chunks}, Answer: proto.String(answer)}, nil
}
