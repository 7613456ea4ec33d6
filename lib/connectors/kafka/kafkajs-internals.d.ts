// The parts below KafkaJS's public API that `broker.ts` uses. Its version is pinned for them.
declare module "kafkajs/src/network/connectionPool.js" {
  export interface RequestQueue {
    pending: unknown[];
    scheduleCheckPendingRequests(): void;
  }

  export default class ConnectionPool {
    constructor(options: object);
    pool: { requestQueue: RequestQueue }[];
    send<Answer>(exchange: {
      request: object;
      response: { decode(payload: Buffer): Answer; parse(answer: Answer): Answer };
    }): Promise<Answer>;
  }
}

declare module "kafkajs/src/broker/index.js" {
  export interface Metadata {
    clusterId?: string | null;
    brokers: { nodeId: number; host: string; port: number }[];
    topicMetadata: {
      topic: string;
      isInternal: boolean;
      partitionMetadata: { partitionId: number; leader: number }[];
    }[];
  }

  export default class Broker {
    constructor(options: object);
    connect(): Promise<void>;
    disconnect(): Promise<void>;
    metadata(topics: string[]): Promise<Metadata>;
    listOffsets(request: {
      isolationLevel: number;
      topics: { topic: string; partitions: { partition: number; timestamp: number }[] }[];
    }): Promise<{ responses: { partitions: { partition: number; offset: string }[] }[] }>;
  }
}

declare module "kafkajs/src/protocol/requests/fetch/v10/request.js" {
  export default function request(options: object): object;
}

declare module "kafkajs/src/protocol/error.js" {
  const errors: { createErrorFromCode(code: number): Error };
  export default errors;
}
