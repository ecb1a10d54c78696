import { Inbox } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Asking } from '../../domain/run/listening';
import { StuckApprovals } from '../next-steps/stuck-approvals';
import { useAsking } from '../talk/queries';
import { QuestionCard } from '../talk/question-card';
import { PageHeader } from '../ui/page';
import { Button } from '../ui/button';
import { Empty, Loaded } from '../ui/states';
import { useUrlState } from '../ui/use-url-state';
import { ApprovalCard } from './approval-card';
import { type Approval, useApprovals } from './use-approvals';

type Card = { id: string; since: string } & ({ approval: Approval } | { asking: Asking });

/** Each card loads a tree and a diff. */
const CARDS_AT_ONCE = 10;

export function ApprovalsPage(): ReactNode {
  const query = useApprovals();
  const asking = useAsking();
  const waiting = query.data && asking.data ? oldestFirst(query.data, asking.data) : [];
  const [cards, clearDecided] = useCards(waiting);
  const [limit, setLimit] = useState(CARDS_AT_ONCE);
  return (
    <>
      <PageHeader title="Approvals">
        {cards.length > waiting.length && (
          <>
            {waiting.length === 0 && <span className="text-xs text-muted">Nothing waits for you</span>}
            <Button onClick={clearDecided}>Clear decided</Button>
          </>
        )}
      </PageHeader>
      <div className="space-y-2 border-b py-3 gutter empty:hidden">
        <StuckApprovals />
      </div>
      <Loaded query={asking.data ? query : asking}>
        {() =>
          cards.length === 0 ? (
            <Empty icon={Inbox} title="Nothing waits for you">
              An agent's question appears here, and so does a workflow's step that needs a person, with its
              diff and its checks.
            </Empty>
          ) : (
            <div className="flex-1 bg-sunken p-2 md:p-6">
              <div className="mx-auto max-w-6xl space-y-6">
                {cards
                  .slice(0, limit)
                  .map((card) =>
                    'approval' in card ? (
                      <ApprovalCard key={card.id} approval={card.approval} />
                    ) : (
                      <QuestionCard
                        key={card.id}
                        run={card.asking}
                        isOpen={waiting.some(({ id }) => id === card.id)}
                      />
                    ),
                  )}
                {cards.length > limit && (
                  <Button onClick={() => setLimit(limit + CARDS_AT_ONCE)}>Show more</Button>
                )}
              </div>
            </div>
          )
        }
      </Loaded>
    </>
  );
}

function oldestFirst(approvals: Approval[], runs: Asking[]): Card[] {
  return [
    ...approvals.map((approval) => ({ id: approval.id, since: approval.createdAt, approval })),
    ...runs.map((asking) => ({ id: asking.question.id, since: asking.question.askedAt, asking })),
  ].toSorted((a, b) => a.since.localeCompare(b.since));
}

/** A card keeps its place when it no longer waits, and a new one joins at the end. */
function useCards(waiting: Card[]): [cards: Card[], clearDecided: () => void] {
  const [{ run: firstId }] = useUrlState();
  const [cards, setCards] = useState<Card[]>([]);
  const shown = new Set(cards.map(({ id }) => id));
  const arrived = waiting
    .filter(({ id }) => !shown.has(id))
    .toSorted((a, b) => Number(b.id === firstId) - Number(a.id === firstId));
  if (arrived.length > 0) setCards([...cards, ...arrived]);
  return [cards, () => setCards(cards.filter((card) => waiting.some(({ id }) => id === card.id)))];
}
