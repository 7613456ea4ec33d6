import {
  DeleteMessageCommand,
  ListQueuesCommand,
  ReceiveMessageCommand,
  SendMessageCommand,
  SQSClient,
  type Message,
} from "@aws-sdk/client-sqs";
import type { StackBed } from "./index.ts";

/** The deployed trigger queue and its dead letters in moto, with a stand-in for the event source that needs no waiting. */
export async function triggerQueue({ environment, lambda }: StackBed) {
  const sqs = new SQSClient({ endpoint: environment.AWS_ENDPOINT_URL, useQueueUrlAsEndpoint: false });
  const { QueueUrls = [] } = await sqs.send(new ListQueuesCommand({}));
  const [queue, deadLetters] = ["Triggers", "TriggerDeadLetters"].map((id) =>
    QueueUrls.find((url) => url.includes(id))!,
  );
  const send = (MessageBody: string) => sqs.send(new SendMessageCommand({ QueueUrl: queue, MessageBody }));
  const receive = async (QueueUrl: string): Promise<Message[]> =>
    (
      await sqs.send(
        new ReceiveMessageCommand({ QueueUrl, MaxNumberOfMessages: 10, VisibilityTimeout: 1, WaitTimeSeconds: 2 }),
      )
    ).Messages ?? [];
  const remove = (QueueUrl: string, { ReceiptHandle }: Message) =>
    sqs.send(new DeleteMessageCommand({ QueueUrl, ReceiptHandle }));

  return {
    send: (event: object) => send(JSON.stringify(event)),
    /** Delivers until the queue is empty. Answers the size of each batch. */
    async drain(): Promise<number[]> {
      const sizes: number[] = [];
      for (let batch; (batch = await receive(queue!)).length > 0;) {
        sizes.push(batch.length);
        const Records = batch.map(({ MessageId, Body }) => ({ messageId: MessageId, body: Body }));
        const { payload } = await lambda.invoke("starter", { Records });
        const failed = (payload as { batchItemFailures: { itemIdentifier: string }[] }).batchItemFailures;
        for (const message of batch) {
          if (!failed.some(({ itemIdentifier }) => itemIdentifier === message.MessageId)) await remove(queue!, message);
        }
      }
      return sizes;
    },
    /** Answers how many dead letters went back. */
    async redrive(): Promise<number> {
      const dead = await receive(deadLetters!);
      for (const message of dead) await Promise.all([send(message.Body!), remove(deadLetters!, message)]);
      return dead.length;
    },
  };
}
