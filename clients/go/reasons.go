// Code generated from evaluation_server/domain/errors.py by `make generate`. DO NOT EDIT.

package ragmeter

// The reasons that a server gives. A newer server may give others.
const (
	ReasonInvalidArgument       Reason = "INVALID_ARGUMENT"
	ReasonInvalidDataset        Reason = "INVALID_DATASET"
	ReasonInvalidPageToken      Reason = "INVALID_PAGE_TOKEN"
	ReasonUnknownMetric         Reason = "UNKNOWN_METRIC"
	ReasonMetricNotApplicable   Reason = "METRIC_NOT_APPLICABLE"
	ReasonNotFound              Reason = "NOT_FOUND"
	ReasonTaskNotFound          Reason = "TASK_NOT_FOUND"
	ReasonDatasetNotFound       Reason = "DATASET_NOT_FOUND"
	ReasonSweepNotFound         Reason = "SWEEP_NOT_FOUND"
	ReasonBackendNotFound       Reason = "BACKEND_NOT_FOUND"
	ReasonModelNotFound         Reason = "MODEL_NOT_FOUND"
	ReasonKnowledgeBaseNotFound Reason = "KNOWLEDGE_BASE_NOT_FOUND"
	ReasonWrongState            Reason = "WRONG_STATE"
	ReasonRequestIDReused       Reason = "REQUEST_ID_REUSED"
	ReasonDatasetInUse          Reason = "DATASET_IN_USE"
	ReasonHistoryNotSupported   Reason = "HISTORY_NOT_SUPPORTED"
	ReasonSignatureMismatch     Reason = "SIGNATURE_MISMATCH"
	ReasonLimitExceeded         Reason = "LIMIT_EXCEEDED"
	ReasonUnauthenticated       Reason = "UNAUTHENTICATED"
	ReasonUnavailable           Reason = "UNAVAILABLE"
	ReasonShuttingDown          Reason = "SHUTTING_DOWN"
	ReasonBackendFailed         Reason = "BACKEND_FAILED"
	ReasonStoreFailed           Reason = "STORE_FAILED"
	ReasonInternal              Reason = "INTERNAL"
)
